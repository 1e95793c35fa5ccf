package osstream_test

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/pkg/osstream"
)

const (
	nine, ten = osstream.RHEL9, osstream.RHEL10
	rhcos     = "Red Hat Enterprise Linux CoreOS "
	runc      = `{"apiVersion": "machineconfiguration.openshift.io/v1", "kind": "ContainerRuntimeConfig", "spec": {"containerRuntimeConfig": {"defaultRuntime": "runc"}}}`
)

func TestResolve(t *testing.T) {
	type r = osstream.Request
	for _, c := range []struct {
		request r
		want    string
		err     error
	}{
		{r{}, ten, nil},
		{r{Release: "5.0.0-ec.2"}, ten, nil},
		{r{Release: "4.23.0"}, nine, nil},
		{r{UsesRunc: true}, nine, nil},
		{r{Default: nine}, nine, nil},
		{r{Default: ten, UsesRunc: true}, nine, nil},
		{r{Rendered: nine, Default: ten}, nine, nil},
		{r{Rendered: ten, UsesRunc: true}, nine, nil},
		{r{Observed: nine, Rendered: ten}, nine, nil},
		{r{Observed: ten, Default: nine}, ten, nil},
		{r{Requested: ten, Observed: nine, Available: []string{nine, ten}}, ten, nil},
		{r{Requested: nine, Rendered: ten, UsesRunc: true}, nine, nil},
		{r{Requested: "rhel-11"}, "", osstream.ErrUnknownStream},
		{r{Default: "centos"}, "", osstream.ErrUnknownStream},
		{r{Requested: ten, Release: "4.23.0"}, "", osstream.ErrReleaseTooOld},
		{r{Default: ten, Release: "4.23.0"}, "", osstream.ErrReleaseTooOld},
		{r{Requested: ten, UsesRunc: true}, "", osstream.ErrRuncUnsupported},
		{r{Observed: ten, UsesRunc: true}, "", osstream.ErrRuncUnsupported},
		{r{Requested: nine, Observed: ten}, "", osstream.ErrDowngrade},
		{r{Available: []string{nine}}, "", osstream.ErrStreamUnavailable},
		{r{Requested: nine, Release: "5.0"}, "", osstream.ErrInvalidRelease},
	} {
		c.request.Release = cmp.Or(c.request.Release, "5.0.1")
		stream, err := osstream.Resolve(c.request)
		require.ErrorIs(t, err, c.err, "%+v", c.request)
		require.Equal(t, c.want, stream, "%+v", c.request)
	}
}

var ascending = []string{
	"412.86.202308161343-0 (Ootpa)", "412.810.202401010000-0", "414.92.202308151250-0 (Plow)", "413.92.202308151251-0",
	"9.6.20250715-0 (Plow)", "9.6.20250715-2", "9.6.20250715-10", "419.96.202507160101-0", "9.10.20250101-0", "10.2.20260724-0",
}

func TestVersionOrder(t *testing.T) {
	for i, a := range ascending {
		for j, b := range ascending {
			v, w := testenv.Must(osstream.ParseOSImage(rhcos+a))(t), testenv.Must(osstream.ParseOSImage(rhcos+b))(t)
			require.Equal(t, cmp.Compare(i, j), v.Compare(w), "%s against %s", a, b)
		}
	}
	for _, other := range []string{"", "Ubuntu 24.04", "9.6.20250715-0", rhcos + "9.6", rhcos + "9.6.2025071-0", rhcos + "414.92.20230815-0", rhcos + "9.6.20250715-0 x"} {
		_, err := osstream.ParseOSImage(other)
		require.ErrorContains(t, err, "not an RHCOS version", other)
	}
}

func TestObserve(t *testing.T) {
	images := map[rune]string{'8': rhcos + ascending[0], '9': rhcos + ascending[4], 'X': rhcos + "10.2.20260724-0", '?': "Ubuntu"}
	for nodes, want := range map[string]string{"": "last", "9": nine, "9X": "last", "9XX": ten, "X??": ten, "889": "last", "89": "last", "899": nine} {
		var osImages []string
		for _, node := range nodes {
			osImages = append(osImages, images[node])
		}
		require.Equal(t, want, osstream.Observe(osImages, "last"), nodes)
	}
}

func TestUsesRunc(t *testing.T) {
	for config, want := range map[string]bool{
		"":                                false,
		runc:                              true,
		`{"kind": "Other"}` + runc:        true,
		"kind: Other\r\n---\r\n" + runc:   true,
		"kind: List\nitems:\n- " + runc:   true,
		"kind: Other\nspec: 7\n# " + runc: false,
		strings.Replace(runc, `"runc"`, `"crun"`, 1): false,
		strings.Replace(runc, "/v1", "/v2", 1):       false,
	} {
		require.Equal(t, want, testenv.Must(osstream.UsesRunc(config))(t), config)
	}
	for _, config := range []string{"kind: [", "just words", runc + "\n---\n{", "a: 1\na: 2", strings.Replace(runc, `"runc"`, `["runc"]`, 1)} {
		_, err := osstream.UsesRunc(config)
		require.ErrorContains(t, err, "parse config: line", config)
	}
}

// These values are stored on nodes. A change would replace every node of every user.
func TestConfigHashIsPinned(t *testing.T) {
	hash := func(release, stream string, configs ...string) string {
		return testenv.Must(osstream.ConfigHash(release, stream, configs...))(t)
	}
	sum := func(input string) string {
		sum := sha256.Sum256([]byte(input))
		return hex.EncodeToString(sum[:8])
	}
	require.Equal(t, sum(`["5.0.1","rhel-9"]`), hash("5.0.1", nine))
	pinned := sum(`["5.0.1","rhel-10","{\"a\":[1,1.5,true,420,\"\\u003c\",\"2026-01-02\"],\"kind\":\"A\"}","{\"kind\":\"B\"}"]`)
	const a = "kind: A\na: [1.0, 1.5, yes, 0644, <, 2026-01-02]\n"
	require.Equal(t, pinned, hash("5.0.1", ten, a, "kind: B"))
	require.Equal(t, pinned, hash("5.0.1", ten, "# note\n{ \"kind\":  \"B\" }\n---\n---\n"+a, "", a))
	for _, other := range []string{hash("5.0.2", ten, a, "kind: B"), hash("5.0.1", nine, a, "kind: B"), hash("5.0.1", ten, a, "kind: C")} {
		require.NotEqual(t, pinned, other)
	}
}

const bootDocument = `{"architectures": {"aarch64": {"images": {}}, "x86_64": {"images": {"aws": {"regions": {"eu-west-1": {"image": "ami-1"}}}}}}}`

func TestBootImages(t *testing.T) {
	single := testenv.Must(osstream.ParseBootImages(map[string]string{"stream": bootDocument}))(t)
	streams := `{"rhel-10": ` + bootDocument + `, "other": {}}`
	both := testenv.Must(osstream.ParseBootImages(map[string]string{"stream": bootDocument, "streams": streams}))(t)
	require.Equal(t, "ami-1", testenv.Must(single.AWS(nine, "amd64", "eu-west-1"))(t))
	require.Equal(t, "ami-1", testenv.Must(both.AWS(ten, "amd64", "eu-west-1"))(t))
	failure := func(_ string, err error) error { return err }
	for want, err := range map[string]error{
		"stream rhel-10":     failure(single.AWS(ten, "amd64", "eu-west-1")),
		"has other, rhel-10": failure(both.AWS(nine, "amd64", "eu-west-1")),
		`architecture "z80"`: failure(single.AWS(nine, "z80", "eu-west-1")),
		"platform aws":       failure(single.AWS(nine, "arm64", "eu-west-1")),
		"platform gcp":       failure(single.GCP(nine, "amd64")),
		`region "moon"`:      failure(single.AWS(nine, "amd64", "moon")),
	} {
		require.ErrorIs(t, err, osstream.ErrNoBootImage)
		require.ErrorContains(t, err, want)
	}
	for _, data := range []map[string]string{nil, {"stream": "{"}, {"stream": bootDocument, "streams": "[]"}} {
		_, err := osstream.ParseBootImages(data)
		require.ErrorContains(t, err, "parse boot images")
	}
}

func TestUpstreamBootImages(t *testing.T) {
	images := testenv.Must(osstream.ParseBootImages(testenv.Read[corev1.ConfigMap](t, testenv.Upstream(t, "bootimages/5.0.yaml")).Data))(t)
	require.Equal(t, "ami-04b3d999e39d62c5b", testenv.Must(images.AWS(ten, "amd64", "us-east-1"))(t))
	require.Equal(t, "projects/rhcos-cloud/global/images/rhcos-10-2-20260405-0-gcp-x86-64", testenv.Must(images.GCP(ten, "amd64"))(t))
}

func FuzzParseOSImage(f *testing.F) {
	for _, version := range ascending {
		f.Add(rhcos + version)
	}
	f.Fuzz(func(t *testing.T, osImage string) {
		if version, err := osstream.ParseOSImage(osImage); err == nil {
			require.Positive(t, version.RHEL)
			require.Equal(t, version, testenv.Must(osstream.ParseOSImage(rhcos+version.String()))(t))
		}
	})
}

func FuzzConfig(f *testing.F) {
	for _, config := range []string{runc, "kind: List\nitems: [" + runc + "]", "a: &a [1]\nb: *a\n---\n", "{"} {
		f.Add(config)
	}
	f.Fuzz(func(t *testing.T, config string) {
		hash, err := osstream.ConfigHash("5.0.1", nine, config)
		if _, runcErr := osstream.UsesRunc(config); err != nil {
			require.Error(t, runcErr, "text that does not parse was taken for no runc")
		} else {
			require.Equal(t, hash, testenv.Must(osstream.ConfigHash("5.0.1", nine, config, "# nothing", config))(t))
		}
	})
}

func FuzzBootImages(f *testing.F) {
	f.Add(bootDocument, "")
	f.Add("null", `{"rhel-9": null}`)
	f.Fuzz(func(t *testing.T, stream, streams string) {
		if images, err := osstream.ParseBootImages(map[string]string{"stream": stream, "streams": streams}); err == nil {
			image, err := images.AWS(nine, "amd64", "eu-west-1")
			require.NotEqual(t, image == "", err == nil)
		}
	})
}
