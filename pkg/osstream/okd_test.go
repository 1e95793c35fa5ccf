package osstream_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ironpool-dev/ironpool/pkg/osstream"
)

func TestOKD(t *testing.T) {
	const current = "CentOS Stream CoreOS 10.0.20260307-0 (Coughlan)"
	var newer osstream.Version
	for i, c := range []struct{ osImage, stream string }{
		{current, "centos-10"},
		{"CentOS Stream CoreOS 419.10.202503010000-0", "centos-10"},
		{"CentOS Stream CoreOS 417.9.202410150733-0", "centos-9"},
	} {
		version, err := osstream.ParseOSImage(c.osImage)
		require.NoError(t, err)
		require.Equal(t, c.stream, version.Stream())
		require.Zero(t, version.Minor)
		if i > 0 {
			require.Negative(t, version.Compare(newer))
		}
		newer = version
	}
	require.Equal(t, "centos-10", osstream.Observe([]string{current}, ""))

	for _, request := range []osstream.Request{
		{Release: "4.22.0-okd-scos.1"},
		{Release: "5.0.0-okd-scos.ec.2", Default: "centos-10", Available: []string{"centos-10"}},
		{Release: "5.0.0", Observed: "centos-10"},
	} {
		stream, err := osstream.Resolve(request)
		require.NoError(t, err)
		require.Equal(t, "centos-10", stream)
	}
	_, err := osstream.Resolve(osstream.Request{Release: "5.0.0-okd-scos.1", Requested: "rhel-10", Available: []string{"centos-10"}})
	require.ErrorIs(t, err, osstream.ErrStreamUnavailable)
}

func TestOKDsBootImagesAreUnderTheEmptyKey(t *testing.T) {
	images, err := osstream.ParseBootImages(map[string]string{
		"streams": `{"": {"architectures": {"x86_64": {"images": {"aws": {"regions": {"eu-west-1": {"image": "ami-okd"}}}}}}}}`,
	})
	require.NoError(t, err)
	image, err := images.AWS(osstream.CentOS10, "amd64", "eu-west-1")
	require.NoError(t, err)
	require.Equal(t, "ami-okd", image)
	_, err = images.AWS(osstream.RHEL9, "amd64", "eu-west-1")
	require.ErrorIs(t, err, osstream.ErrNoBootImage)
}

func TestRHEL10BeforeRelease5WhereTheClusterOffersIt(t *testing.T) {
	request := osstream.Request{Requested: osstream.RHEL10, Release: "4.23.0", Available: []string{osstream.RHEL9, osstream.RHEL10}}
	stream, err := osstream.Resolve(request)
	require.NoError(t, err)
	require.Equal(t, osstream.RHEL10, stream)
	request.Available = nil
	_, err = osstream.Resolve(request)
	require.ErrorIs(t, err, osstream.ErrReleaseTooOld)
}
