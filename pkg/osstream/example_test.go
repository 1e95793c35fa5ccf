package osstream_test

import (
	"fmt"

	"github.com/ironpool-dev/ironpool/pkg/osstream"
)

func ExampleResolve() {
	fmt.Println(osstream.Resolve(osstream.Request{Release: "5.0.1"}))
	fmt.Println(osstream.Resolve(osstream.Request{Release: "5.0.1", Observed: osstream.RHEL9}))
	_, err := osstream.Resolve(osstream.Request{Release: "5.0.1", Requested: osstream.RHEL10, UsesRunc: true})
	fmt.Println(err)
	// Output:
	// rhel-10 <nil>
	// rhel-9 <nil>
	// rhel-10 does not ship runc, which the configuration asks for
}

func ExampleUsesRunc() {
	fmt.Println(osstream.UsesRunc(`
apiVersion: machineconfiguration.openshift.io/v1
kind: ContainerRuntimeConfig
spec:
  containerRuntimeConfig: {defaultRuntime: runc}`))
	// Output: true <nil>
}

func ExampleParseOSImage() {
	version, err := osstream.ParseOSImage("Red Hat Enterprise Linux CoreOS 414.92.202308151250-0 (Plow)")
	fmt.Println(version, version.RHEL, version.Minor, err)
	// Output: 414.92.202308151250-0 9 2 <nil>
}

func ExampleBootImages_GCP() {
	images, err := osstream.ParseBootImages(map[string]string{
		"stream": `{"architectures": {"x86_64": {"images": {"gcp": {"project": "images", "name": "nine"}}}}}`,
	})
	if err != nil {
		panic(err)
	}
	fmt.Println(images.GCP(osstream.RHEL9, "amd64"))
	// Output: projects/images/global/images/nine <nil>
}
