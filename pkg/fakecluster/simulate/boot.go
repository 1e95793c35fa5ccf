package simulate

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ironpool-dev/ironpool/internal/server/ec2"
)

// What a simulated machine reports as its OS.
const (
	OSImageRHEL9    = "Red Hat Enterprise Linux CoreOS 9.6.20250715-0 (Plow)"
	OSImageRHEL10   = "Red Hat Enterprise Linux CoreOS 10.2.20260724-0 (Coughlan)"
	OSImageCentOS10 = "CentOS Stream CoreOS 10.0.20260307-0 (Coughlan)"
)

// AMI returns the ID of an image in the simulated cloud, for the stream rhel-9, rhel-10 or centos-10
// and the architecture amd64 or arm64. Each build is another image of the same OS.
func AMI(stream, architecture string, build int) string {
	return fmt.Sprintf("ami-%s%sbuild%d", strings.ReplaceAll(stream, "-", ""), architecture, build)
}

// NodeClass returns an EC2NodeClass whose machines boot a stream, on amd64 and arm64.
func NodeClass(name, stream string) *unstructured.Unstructured {
	class := &unstructured.Unstructured{Object: map[string]any{"spec": map[string]any{
		"amiFamily":        "Custom",
		"amiSelectorTerms": []any{map[string]any{"id": AMI(stream, "amd64", 1)}, map[string]any{"id": AMI(stream, "arm64", 1)}},
	}}}
	class.SetGroupVersionKind(ec2.Kind)
	class.SetName(name)
	return class
}

// IgnitionStub returns user data that makes a machine fetch its configuration from a MachineConfigPool.
func IgnitionStub(machineConfigPool string) string {
	source := "https://api-int.cluster.example:22623/config/" + machineConfigPool
	return fmt.Sprintf(`{"ignition":{"version":"3.4.0","config":{"merge":[{"source":%q}]}}}`, source)
}

// Image is what an AMI boots.
type Image struct {
	// Stream is rhel-9, rhel-10 or centos-10.
	Stream string
	// Architecture is amd64, which is the default, or arm64.
	Architecture string
}

// images are the user's own, by ID.
type images map[string]Image

var imageID = regexp.MustCompile(`^ami-(rhel|centos)(9|10)(amd64|arm64)build\d+$`)

// find also knows every ID that AMI returns.
func (own images) find(id string) (Image, bool) {
	if image, exists := own[id]; exists {
		return Image{Stream: image.Stream, Architecture: cmp.Or(image.Architecture, "amd64")}, true
	}
	match := imageID.FindStringSubmatch(id)
	if match == nil {
		return Image{}, false
	}
	return Image{Stream: match[1] + "-" + match[2], Architecture: match[3]}, true
}

func (own images) check() error {
	for id, image := range own {
		if _, err := osImageOf(image.Stream); err != nil {
			return fmt.Errorf("image %q: %w", id, err)
		}
		if !slices.Contains([]string{"", "amd64", "arm64"}, image.Architecture) {
			return fmt.Errorf("image %q: the architecture %q is not simulated; use amd64 or arm64", id, image.Architecture)
		}
	}
	return nil
}

// firstBoot returns the OS that a machine ends up on. With the stub of a MachineConfigPool it moves
// to that pool's stream, whatever its image.
func (own images) firstBoot(ctx context.Context, server client.Reader, id, userData string) (string, error) {
	booted, exists := own.find(id)
	if !exists {
		return "", fmt.Errorf("no image %q fits this machine", id)
	}
	stream := booted.Stream
	if pool := poolOfStub(userData); pool != "" {
		served, err := servedStream(ctx, server, pool)
		if err != nil {
			return "", fmt.Errorf("fetch the configuration of MachineConfigPool %q: %w", pool, err)
		}
		stream = cmp.Or(served, stream)
	}
	return osImageOf(stream)
}

func osImageOf(stream string) (string, error) {
	switch stream {
	case "rhel-9":
		return OSImageRHEL9, nil
	case "rhel-10":
		return OSImageRHEL10, nil
	case "centos-10":
		return OSImageCentOS10, nil
	}
	return "", fmt.Errorf("the stream %q is not simulated; use rhel-9, rhel-10 or centos-10", stream)
}

// poolOfStub returns "" for any other user data, such as HyperShift's or a shell script.
func poolOfStub(userData string) string {
	var stub struct {
		Ignition struct {
			Config struct{ Merge []struct{ Source string } }
		}
	}
	if json.Unmarshal([]byte(userData), &stub) != nil {
		return ""
	}
	for _, merged := range stub.Ignition.Config.Merge {
		if folder, pool := path.Split(merged.Source); strings.HasSuffix(folder, "/config/") {
			return pool
		}
	}
	return ""
}

// servedStream plays the machine config server. It returns "" on a cluster that has no streams.
func servedStream(ctx context.Context, server client.Reader, pool string) (string, error) {
	read := func(kind, name string, field ...string) (string, error) {
		object := &unstructured.Unstructured{}
		object.SetGroupVersionKind(schema.GroupVersionKind{Group: "machineconfiguration.openshift.io", Version: "v1", Kind: kind})
		if err := server.Get(ctx, client.ObjectKey{Name: name}, object); err != nil {
			return "", err
		}
		value, _, err := unstructured.NestedString(object.Object, field...)
		return value, err
	}
	stream, err := read("MachineConfigPool", pool, "spec", "osImageStream", "name")
	if err != nil || stream != "" {
		return stream, err
	}
	if pool != "master" && pool != "arbiter" {
		stream, err = read("MachineConfigPool", "worker", "spec", "osImageStream", "name")
	}
	if client.IgnoreNotFound(err) == nil && stream == "" {
		stream, err = read("OSImageStream", "cluster", "status", "defaultStream")
	}
	if meta.IsNoMatchError(err) {
		return "", nil
	}
	return stream, client.IgnoreNotFound(err)
}
