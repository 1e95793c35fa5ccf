package osstream

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// ErrNoBootImage is wrapped when boot images parse but lack the stream, architecture, platform or region.
var ErrNoBootImage = errors.New("no boot image")

// BootImages are a release's boot images.
type BootImages struct {
	single *streamDocument
	named  map[string]streamDocument
}

type streamDocument struct {
	Architectures map[string]struct {
		Images platformImages `json:"images"`
	} `json:"architectures"`
}

type platformImages struct {
	AWS *struct {
		Regions map[string]struct {
			Image string `json:"image"`
		} `json:"regions"`
	} `json:"aws"`
	GCP struct {
		Project string `json:"project"`
		Name    string `json:"name"`
	} `json:"gcp"`
}

// ParseBootImages reads the data of the ConfigMap coreos-bootimages. The key "streams" holds a CoreOS
// stream document for each stream. Without it, the one under "stream" serves any stream but rhel-10.
func ParseBootImages(data map[string]string) (*BootImages, error) {
	images := &BootImages{}
	var err error
	key := "streams"
	if data[key] != "" {
		err = json.Unmarshal([]byte(data[key]), &images.named)
	} else if key = "stream"; data[key] != "" {
		err = json.Unmarshal([]byte(data[key]), &images.single)
	} else {
		return nil, errors.New(`parse boot images: there is no key "streams" or "stream"`)
	}
	if err != nil {
		return nil, fmt.Errorf("parse boot images: key %q: %w", key, err)
	}
	return images, nil
}

// AWS returns the ID of the AMI for a stream, an architecture such as amd64, and a region.
func (b *BootImages) AWS(stream, architecture, region string) (string, error) {
	images, err := b.images(stream, architecture)
	if err != nil {
		return "", err
	}
	if images.AWS == nil {
		return "", fmt.Errorf("%w for platform aws in %s on %s", ErrNoBootImage, stream, architecture)
	}
	image := images.AWS.Regions[region].Image
	if image == "" {
		return "", fmt.Errorf("%w for region %q in %s on %s", ErrNoBootImage, region, stream, architecture)
	}
	return image, nil
}

// GCP returns the image for a stream and an architecture, as projects/<project>/global/images/<name>.
func (b *BootImages) GCP(stream, architecture string) (string, error) {
	images, err := b.images(stream, architecture)
	if err != nil {
		return "", err
	}
	if images.GCP.Project == "" || images.GCP.Name == "" {
		return "", fmt.Errorf("%w for platform gcp in %s on %s", ErrNoBootImage, stream, architecture)
	}
	return "projects/" + images.GCP.Project + "/global/images/" + images.GCP.Name, nil
}

func (b *BootImages) images(stream, architecture string) (platformImages, error) {
	document, found := b.named[stream]
	if !found && stream == CentOS10 {
		document, found = b.named[""] // OKD does not name its only stream.
	}
	switch {
	case b.single != nil && stream == RHEL10:
		return platformImages{}, fmt.Errorf(`%w for stream %s: the release has "stream" but no "streams"`, ErrNoBootImage, stream)
	case b.single != nil:
		document = *b.single
	case !found:
		return platformImages{}, fmt.Errorf(
			"%w for stream %q: the release has %s",
			ErrNoBootImage,
			stream,
			strings.Join(slices.Sorted(maps.Keys(b.named)), ", "),
		)
	}
	name := architecture
	switch architecture {
	case "amd64":
		name = "x86_64"
	case "arm64":
		name = "aarch64"
	}
	entry, found := document.Architectures[name]
	if !found {
		return platformImages{}, fmt.Errorf("%w for architecture %q in %s", ErrNoBootImage, architecture, stream)
	}
	return entry.Images, nil
}
