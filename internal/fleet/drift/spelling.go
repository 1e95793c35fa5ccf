package drift

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	karpenterv1 "github.com/ironpool-dev/ironpool/api/karpenter/v1"
	"github.com/ironpool-dev/ironpool/internal/sdk/convert"
	"github.com/ironpool-dev/ironpool/internal/sdk/marks"
)

// fields is a JSON object of the provider's, whose schema this project does not ship.
type fields = map[string]any

// class is a node class with one spelling for all that the provider takes for the same.
type class struct {
	Kind   string `json:"kind"`
	Spec   fields `json:"spec"`
	Status struct {
		Subnets        []resolved `json:"subnets"`
		SecurityGroups []resolved `json:"securityGroups"`
	} `json:"status"`
}

// resolved is what a selector has found.
type resolved struct {
	ID   string `json:"id"`
	Zone string `json:"zone"`
}

func readClass(object *unstructured.Unstructured) (class, error) {
	read, err := convert.To[class](object)
	if err != nil {
		return class{}, fmt.Errorf("read %s %q: %w", object.GetKind(), object.GetName(), err)
	}
	if read.Spec == nil {
		read.Spec = fields{}
	}
	if read.Kind == marks.EC2Kind {
		respellProviders(read.Spec)
	} else {
		respellHosted(read.Spec)
	}
	return *read, nil
}

func respellProviders(spec fields) {
	setDefaults(spec, "metadataOptions", fields{"httpEndpoint": "enabled", "httpProtocolIPv6": "disabled", "httpPutResponseHopLimit": 1, "httpTokens": "required"})
	family, _ := spec["amiFamily"].(string)
	for _, term := range objectsIn(spec["amiSelectorTerms"]) {
		alias, _ := term["alias"].(string)
		ofAlias, _, _ := strings.Cut(alias, "@")
		family = cmp.Or(family, ofAlias)
	}
	spec["amiFamily"] = strings.ToLower(family)

	for _, mapping := range objectsIn(spec["blockDeviceMappings"]) {
		if mapping["rootVolume"] == false {
			delete(mapping, "rootVolume")
		}
		volume, _ := mapping["ebs"].(fields)
		if size, err := resource.ParseQuantity(fmt.Sprint(volume["volumeSize"])); err == nil {
			volume["volumeSize"] = size.Value()
		}
	}
	kubelet, _ := spec["kubelet"].(fields)
	periods, _ := kubelet["evictionSoftGracePeriod"].(fields)
	for signal, period := range periods {
		if duration, err := time.ParseDuration(fmt.Sprint(period)); err == nil {
			periods[signal] = duration
		}
	}
}

// respellHosted fills in what HyperShift and the provider's CRD add. Apart from that, HyperShift only translates words.
func respellHosted(spec fields) {
	setDefaults(spec, "metadataOptions", fields{"access": "HTTPEndpoint", "httpIPProtocol": "IPv4", "httpPutResponseHopLimit": 1, "httpTokens": "Required"})
	ofTheCluster := fields{"tags": "those of the hosted cluster"}
	for name, standard := range map[string]fields{
		"subnetSelectorTerms":        ofTheCluster,
		"securityGroupSelectorTerms": ofTheCluster,
		"blockDeviceMappings":        {"deviceName": "/dev/xvda", "ebs": fields{"volumeSizeGiB": 120, "volumeType": "GP3", "encrypted": "Encrypted"}},
	} {
		if len(objectsIn(spec[name])) == 0 {
			spec[name] = []any{standard}
		}
	}
	for _, mapping := range objectsIn(spec["blockDeviceMappings"]) {
		if mapping["rootVolume"] != string(karpenterv1.VolumeRoleRootVolume) {
			delete(mapping, "rootVolume")
		}
	}
}

func setDefaults(spec fields, name string, defaults fields) {
	given, _ := spec[name].(fields)
	maps.Copy(defaults, given)
	spec[name] = defaults
}

func objectsIn(list any) (objects []fields) {
	items, _ := list.([]any)
	for _, item := range items {
		if object, isObject := item.(fields); isObject {
			objects = append(objects, object)
		}
	}
	return objects
}

// unordered returns a text that is the same for two values that differ only in the order of their lists.
func unordered(value any) string {
	var parts []string
	switch value := value.(type) {
	case fields:
		for name, field := range value {
			parts = append(parts, strconv.Quote(name)+":"+unordered(field))
		}
	case []any:
		for _, item := range value {
			parts = append(parts, unordered(item))
		}
	default:
		return strconv.Quote(fmt.Sprint(value))
	}
	slices.Sort(parts)
	return "(" + strings.Join(parts, ",") + ")"
}

// withoutEmpties drops each empty object and list. Whether the provider's hash tells one from none depends on who has written the class last.
func withoutEmpties(value any) any {
	if list, isList := value.([]any); isList && len(list) == 0 {
		return nil
	}
	object, isObject := value.(fields)
	if !isObject {
		return value
	}
	rest := fields{}
	for name, field := range object {
		if kept := withoutEmpties(field); kept != nil {
			rest[name] = kept
		}
	}
	if len(rest) == 0 {
		return nil
	}
	return rest
}
