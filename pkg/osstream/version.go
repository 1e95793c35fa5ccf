package osstream

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// Version is a build of RHCOS, or of CentOS Stream CoreOS, which OKD runs.
type Version struct {
	// RHEL is the major version of RHEL that it is built on.
	RHEL int
	// Minor is RHEL's minor version.
	Minor int

	centOS  bool
	built   int64 // YYYYMMDDhhmm
	serial  int64
	spelled string
}

const (
	rhcos = "Red Hat Enterprise Linux CoreOS"
	scos  = "CentOS Stream CoreOS"

	osImageSuffix = `-(\d{1,9}))(?: \([^()]+\))?$`
)

var (
	// 414.92.202308151250-0 is OpenShift 4.14 on RHEL 9.2, and 416.810.… would be RHEL 8.10.
	openShiftForm = regexp.MustCompile(`^` + rhcos + ` (\d{2,4}\.(1\d|[2-9])(\d{1,2})\.(\d{12})` + osImageSuffix)
	// 417.9.202410150733-0 is OKD 4.17 on CentOS Stream 9, which has no minor version.
	okdForm  = regexp.MustCompile(`^` + scos + ` (\d{2,4}\.([1-9]\d?)()\.(\d{12})` + osImageSuffix)
	rhelForm = regexp.MustCompile(`^(?:` + rhcos + `|` + scos + `) (([1-9]\d?)\.(\d{1,2})\.(\d{8})` + osImageSuffix)
)

// ParseOSImage reads a node's status.nodeInfo.osImage, such as
// "Red Hat Enterprise Linux CoreOS 9.6.20250715-0 (Plow)" or "… 414.92.202308151250-0",
// and OKD's "CentOS Stream CoreOS 10.0.20260307-0 (Coughlan)".
func ParseOSImage(osImage string) (Version, error) {
	var match []string
	for _, form := range []*regexp.Regexp{rhelForm, openShiftForm, okdForm} {
		if match = form.FindStringSubmatch(osImage); match != nil {
			break
		}
	}
	if match == nil {
		return Version{}, fmt.Errorf("%q is not an RHCOS version", osImage)
	}
	match[4] += strings.Repeat("0", 12-len(match[4]))
	var numbers [4]int64
	for i := range numbers {
		var err error
		if numbers[i], err = strconv.ParseInt(cmp.Or(match[i+2], "0"), 10, 64); err != nil {
			return Version{}, fmt.Errorf("%q is not an RHCOS version: %w", osImage, err)
		}
	}
	return Version{
		RHEL: int(numbers[0]), Minor: int(numbers[1]), centOS: strings.HasPrefix(osImage, scos),
		built: numbers[2], serial: numbers[3], spelled: match[1],
	}, nil
}

// Stream names the version's OS and major version as a stream is named, such as rhel-9 or centos-10.
func (v Version) Stream() string {
	if v.centOS {
		return "centos-" + strconv.Itoa(v.RHEL)
	}
	return "rhel-" + strconv.Itoa(v.RHEL)
}

// Compare returns -1, 0 or 1 as v is older than, the same as or newer than w:
// by RHEL major, then minor, then build.
func (v Version) Compare(w Version) int {
	return cmp.Or(cmp.Compare(v.RHEL, w.RHEL), cmp.Compare(v.Minor, w.Minor), cmp.Compare(v.built, w.built), cmp.Compare(v.serial, w.serial))
}

// String returns the version as the node spelled it.
func (v Version) String() string {
	return cmp.Or(v.spelled, fmt.Sprintf("%d.%d", v.RHEL, v.Minor))
}

// Observe returns the stream that more than half of a pool's CoreOS nodes run, given each node's
// osImage. With no such stream it returns last. RHEL 8 and CentOS 9 nodes count, but are in no stream.
func Observe(osImages []string, last string) string {
	recognised, nodes := 0, map[string]int{}
	for _, osImage := range osImages {
		if version, err := ParseOSImage(osImage); err == nil {
			recognised++
			nodes[version.Stream()]++
		}
	}
	for _, stream := range streams() {
		if 2*nodes[stream] > recognised {
			return stream
		}
	}
	return last
}
