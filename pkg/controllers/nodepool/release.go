package nodepool

import (
	"cmp"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/ironpool-dev/ironpool/internal/convert"
)

// clusterRelease is what is known of the cluster's version.
type clusterRelease struct {
	// version is "" if streams are off.
	version string
	// upgrading says that the control plane is on its way to another version.
	upgrading bool
}

func (in *inputs) release() (clusterRelease, error) {
	if in.fixedRelease != "" || !in.versions.served.Load() {
		return clusterRelease{version: in.fixedRelease}, nil
	}
	version, err := in.versions.get("", "version")
	if err != nil {
		return clusterRelease{}, err
	}
	return releaseOf(version)
}

// releaseOf ignores an upgrade in progress, so that nodes wait for the control plane. But a new
// cluster completes only once it has nodes, so until then it gives the version being installed.
func releaseOf(version *unstructured.Unstructured) (clusterRelease, error) {
	if version == nil {
		return clusterRelease{}, errors.New(`ClusterVersion "version" does not exist`)
	}
	type entry struct {
		State   string `json:"state"`
		Version string `json:"version"`
	}
	status, err := convert.To[struct {
		Desired entry   `json:"desired"`
		History []entry `json:"history"`
	}](version.Object["status"])
	if err != nil {
		return clusterRelease{}, fmt.Errorf("read the status of ClusterVersion: %w", err)
	}
	installing := status.Desired.Version
	for i, entry := range status.History { // newest first
		if entry.State == "Completed" && entry.Version != "" {
			return clusterRelease{version: entry.Version, upgrading: i > 0}, nil
		}
		installing = cmp.Or(installing, entry.Version)
	}
	if installing == "" {
		return clusterRelease{}, errors.New("ClusterVersion names no release yet")
	}
	return clusterRelease{version: installing}, nil
}

func (in *inputs) versionChanged(old, current *unstructured.Unstructured) {
	was, oldErr := releaseOf(old)
	is, newErr := releaseOf(current)
	if was != is || fmt.Sprint(oldErr) != fmt.Sprint(newErr) {
		in.wakeAll()
	}
}
