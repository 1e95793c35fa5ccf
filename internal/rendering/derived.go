package rendering

import (
	"fmt"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"
)

// The ConfigMap of boot images is looked for in the controller's namespace, and then in this one.
const (
	BootImagesName      = "coreos-bootimages"
	BootImagesNamespace = "openshift-machine-config-operator"
)

// BootFields are those of a derived class's spec that do not come from its base.
func BootFields() []string { return []string{"amiFamily", "amiSelectorTerms", "userData"} }

// DerivedName matches <base>-<stream>-<digest>.
var DerivedName = regexp.MustCompile(`^(.+)-((?:rhel|centos)-\d+)-[0-9a-f]{8}$`)

// Shortened leaves room for the stream and the digest, since Karpenter puts a class's name in a label.
func Shortened(baseName string) string {
	return strings.TrimRight(fmt.Sprintf("%.44s", baseName), ".-")
}

// DerivedStream returns the stream of a class, or "" unless it was derived from that base.
func DerivedStream(className, baseName string) string {
	match := DerivedName.FindStringSubmatch(className)
	if match == nil || match[1] != Shortened(baseName) {
		return ""
	}
	return match[2]
}

// MachineConfigPoolFor reads a list such as "rhel-9=worker,rhel-10=worker-10".
func MachineConfigPoolFor(list, stream string) (string, error) {
	configPools := map[string]string{}
	for entry := range strings.SplitSeq(list, ",") {
		if entry = strings.TrimSpace(entry); entry == "" {
			continue
		}
		key, value, _ := strings.Cut(entry, "=")
		key, value = strings.TrimSpace(key), strings.TrimSpace(value)
		if key == "" || len(content.IsDNS1123Subdomain(value)) > 0 {
			return "", fmt.Errorf("has %q: write entries such as rhel-9=worker, with commas between them", entry)
		}
		if _, twice := configPools[key]; twice {
			return "", fmt.Errorf("names the stream %q twice", key)
		}
		configPools[key] = value
	}
	if configPools[stream] == "" {
		return "", fmt.Errorf("names no MachineConfigPool for %s: add one, or ask for another stream in spec.osImageStream", stream)
	}
	return configPools[stream], nil
}
