package status

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/ironpool-dev/ironpool"
	"github.com/ironpool-dev/ironpool/clientset/versioned"
	"github.com/ironpool-dev/ironpool/internal/kinds"
	"github.com/ironpool-dev/ironpool/internal/sdk/await"
	"github.com/ironpool-dev/ironpool/pkg/karpenter"
)

// Client reads one cluster. One that lacks a kind has no objects of it.
type Client struct {
	cs        versioned.Interface
	karpenter karpenter.Interface
	kube      *kubernetes.Clientset
	dynamic   dynamic.Interface
}

// NewForConfig returns a Client.
func NewForConfig(config *rest.Config) (*Client, error) {
	cs, ourErr := ironpool.NewForConfig(config)
	karpenterClient, karpenterErr := karpenter.NewForConfig(config)
	kube, kubeErr := kubernetes.NewForConfig(config)
	dynamicClient, dynamicErr := dynamic.NewForConfig(config)
	if err := cmp.Or(ourErr, karpenterErr, kubeErr, dynamicErr); err != nil {
		return nil, err
	}
	return &Client{cs, karpenterClient, kube, dynamicClient}, nil
}

// Look returns the chosen objects as they are now.
func (c *Client) Look(ctx context.Context, selection Selection) (Overview, error) {
	overview := Overview{Pools: []Pool{}, Instances: []Instance{}}
	look := c.lookAt
	if len(selection.Objects) > 0 {
		look = c.lookAtObjects
	}
	if err := look(ctx, &overview, selection); err != nil {
		return Overview{}, err
	}
	return overview, c.noteStoppedControllers(ctx, &overview)
}

// lookAt adds the objects that a selection chooses by name, label and namespace.
func (c *Client) lookAt(ctx context.Context, overview *Overview, selection Selection) error {
	isNamed := selection.isNamed()
	for _, kind := range []struct {
		name  string
		names []string
		// add returns the names of the objects that it has added.
		add func(context.Context, *Overview, Selection) ([]string, error)
	}{
		{kinds.OpenshiftNodePool, selection.Pools, c.addPools},
		{kinds.BareMetalInstance, selection.Instances, c.addInstances},
		{kinds.BareMetalPool, selection.HostPools, c.addHostPools},
		{kinds.Order, selection.Orders, c.addOrders},
	} {
		if isNamed && len(kind.names) == 0 {
			continue
		}
		found, err := kind.add(ctx, overview, selection)
		if apierrors.IsForbidden(err) && !isNamed {
			if err := c.noteUnread(ctx, overview, kinds.Named(kind.name), err); err != nil {
				return err
			}
			continue
		}
		if err != nil && !apierrors.IsNotFound(err) {
			return fmt.Errorf("read each %s: %w", kind.name, err)
		}
		if missing := sets.New(kind.names...).Delete(found...); missing.Len() > 0 {
			return fmt.Errorf("there is no %s %q", kinds.Named(kind.name).Word(), sets.List(missing)[0])
		}
	}
	return nil
}

// noteUnread is for a kind that the role may not list. The server says so even of a kind that it lacks, which hides nothing.
func (c *Client) noteUnread(ctx context.Context, overview *Overview, kind kinds.Kind, refusal error) error {
	resource, err := await.ResourceOf(ctx, c.kube.DiscoveryClient, kind.GroupVersionKind)
	if resource == nil {
		return err
	}
	unread := fmt.Errorf("every %s is left out: %w", kind.Kind, refusal)
	overview.Notes, overview.unread = append(overview.Notes, unread.Error()), errors.Join(overview.unread, unread)
	return nil
}

// keep returns the items with one of the names, or with no names all, and the names of those.
func keep[T any, P interface {
	*T
	metav1.Object
}](items []T, names []string) (kept []P, found []string) {
	wanted := sets.New(names...)
	for i := range items {
		if item := P(&items[i]); len(names) == 0 || wanted.Has(item.GetName()) {
			kept, found = append(kept, item), append(found, item.GetName())
		}
	}
	return kept, found
}
