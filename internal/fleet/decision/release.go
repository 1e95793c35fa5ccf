package decision

import (
	"cmp"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/internal/sdk/convert"
)

// Release is what is known of the cluster's version.
type Release struct {
	// Version is "" if streams are off.
	Version string
	// Upgrading says that the control plane is on its way to another version.
	Upgrading bool
	// Unknown, if set, says why the version of a cluster that has one cannot be told.
	Unknown error
}

// ReleaseOf reads the ClusterVersion, which may be nil. It ignores an upgrade in progress, so that nodes wait for the
// control plane. But a new cluster completes only once it has nodes, so until then it gives the version being installed.
func ReleaseOf(version *unstructured.Unstructured) Release {
	if version == nil {
		return Release{Unknown: errors.New(`ClusterVersion "version" does not exist`)}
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
		return Release{Unknown: fmt.Errorf("read the status of ClusterVersion: %w", err)}
	}
	installing := status.Desired.Version
	for i, entry := range status.History { // The newest comes first.
		if entry.State == "Completed" && entry.Version != "" {
			return Release{Version: entry.Version, Upgrading: i > 0}
		}
		installing = cmp.Or(installing, entry.Version)
	}
	if installing == "" {
		return Release{Unknown: errors.New("ClusterVersion names no release yet")}
	}
	return Release{Version: installing}
}

// neededFor blocks a pool that uses a feature which cannot do without the version.
func (r Release) neededFor(feature string) error {
	if r.Unknown != nil {
		return &Blocked{Reason: karpenterv1beta1.ReasonAwaitingRelease, Cause: r.Unknown}
	}
	if r.Version == "" {
		const cause = "the cluster has no ClusterVersion and the controller no --release"
		return invalid(fmt.Errorf("OS image streams are off, so %s cannot be used: %s", feature, cause))
	}
	return nil
}
