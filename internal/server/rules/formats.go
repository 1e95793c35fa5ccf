package rules

import (
	"net/netip"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
)

// format returns what is wrong with a text.
type format = func(string) []string

var dnsLabel = validation.IsDNS1123Label

func faultIf(isWrong bool, fault string) []string {
	if isWrong {
		return []string{fault}
	}
	return nil
}

func orEmpty(faultsOf format) format {
	return func(text string) []string {
		if text == "" {
			return nil
		}
		return faultsOf(text)
	}
}

func matching(pattern, fault string) format {
	compiled := regexp.MustCompile(pattern)
	return func(text string) []string { return faultIf(!compiled.MatchString(text), fault) }
}

func refusing(pattern, fault string) format {
	compiled := regexp.MustCompile(pattern)
	return func(text string) []string { return faultIf(compiled.MatchString(text), fault) }
}

var relativePath = refusing(`^/|(^|/)\.\.(/|$)`, "must be a relative path, and not contain '..'")

var share = matching(`^0*(100|[0-9]{1,2})%$`, "must be a number, or a percentage of at most 100%")

func address(text string) []string {
	_, err := netip.ParseAddr(text)
	return faultIf(err != nil, "must be a valid IP address, (e.g. 10.9.8.7 or 2001:db8::ffff)")
}

func network(text string) []string {
	_, err := netip.ParsePrefix(strings.TrimSpace(text))
	return faultIf(err != nil, "must be a valid CIDR value, (e.g. 10.9.8.0/24 or 2001:db8::/64)")
}

func hostName(text string) []string {
	if address(text) == nil {
		return []string{"must be a DNS name, not an IP address"}
	}
	return wildcardName(text)
}

func wildcardName(text string) []string {
	return validation.IsDNS1123Subdomain(strings.TrimPrefix(text, "*."))
}
