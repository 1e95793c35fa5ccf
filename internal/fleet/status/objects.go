package status

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/ironpool-dev/ironpool/internal/kinds"
)

// lookAtObjects adds the Objects of a selection, one namespace at a time.
func (c *Client) lookAtObjects(ctx context.Context, overview *Overview, selection Selection) error {
	byNamespace := map[string]*Selection{}
	for _, object := range selection.Objects {
		byNamespace[object.Namespace] = cmp.Or(byNamespace[object.Namespace], &Selection{Namespace: object.Namespace})
		byNamespace[object.Namespace].Add(object.Kind, object.Name)
	}
	for _, namespace := range slices.Sorted(maps.Keys(byNamespace)) {
		if named := byNamespace[namespace]; named.isNamed() {
			if err := c.lookAt(ctx, overview, *named); err != nil {
				return err
			}
		}
	}
	return nil
}

// Add chooses an object by its kind and name.
func (s *Selection) Add(kind, name string) {
	switch kind {
	case kinds.OpenshiftNodePool, NodePool:
		s.Pools = append(s.Pools, name)
	case kinds.BareMetalInstance:
		s.Instances = append(s.Instances, name)
	case kinds.BareMetalPool:
		s.HostPools = append(s.HostPools, name)
	case kinds.Order:
		s.Orders = append(s.Orders, name)
	}
}

func (s *Selection) isNamed() bool {
	return len(s.Pools)+len(s.Instances)+len(s.HostPools)+len(s.Orders) > 0
}
