package rollout

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/ironpool-dev/ironpool/pkg/osstream"
)

func describe(nodes []corev1.Node) []Node {
	described := make([]Node, len(nodes))
	for i, node := range nodes {
		described[i] = Node{node.Name, node.Status.NodeInfo.OSImage}
	}
	return described
}

// checkStream passes a node whose version cannot be read: Options.CheckVersions is for that.
func checkStream(nodes []Node, asked string) error {
	for _, node := range nodes {
		if version, err := osstream.ParseOSImage(node.OSImage); err == nil && asked != "" && version.Stream() != asked {
			return fmt.Errorf("%w: %s runs %s, not %s", ErrWrongStream, node.Name, version.Stream(), asked)
		}
	}
	return nil
}

// checkVersions sets the oldest new version against the newest old one.
func checkVersions(report Report, options Options) error {
	strict := options.CheckVersions || options.RequireNewer
	before, err := versions(report.Before, strict)
	if err != nil {
		return err
	}
	after, err := versions(report.After, strict)
	if err != nil || len(before) == 0 || len(after) == 0 {
		return err
	}
	was, is := slices.MaxFunc(before, osstream.Version.Compare), slices.MinFunc(after, osstream.Version.Compare)
	switch order := is.Compare(was); {
	case order < 0:
		return fmt.Errorf("%w: %s, after %s", ErrLowerVersion, is, was)
	case order == 0 && options.RequireNewer:
		return fmt.Errorf("%w: still %s", ErrSameVersion, is)
	}
	return nil
}

func versions(nodes []Node, strict bool) ([]osstream.Version, error) {
	var all []osstream.Version
	for _, node := range nodes {
		version, err := osstream.ParseOSImage(node.OSImage)
		if err == nil {
			all = append(all, version)
		} else if strict {
			return nil, fmt.Errorf("%w: node %s: %w", ErrUnreadableVersion, node.Name, err)
		}
	}
	if strict && len(all) == 0 {
		return nil, fmt.Errorf("%w: no recorded NodeClaim had a node", ErrUnreadableVersion)
	}
	return all, nil
}
