package collector

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/klog/v2"

	"github.com/ironpool-dev/ironpool/internal/server/memserver"
	"github.com/ironpool-dev/ironpool/internal/server/memstore"
)

// Options say which loops run.
type Options struct{ Garbage, Namespaces bool }

type collector struct {
	Options
	graph    graph
	server   *memserver.Server
	metadata metadata.Interface
	core     kubernetes.Interface
}

// Start runs the loops until the server closes.
func Start(server *memserver.Server, options Options) (err error) {
	c := &collector{Options: options, server: server, graph: graph{
		objects:    map[types.UID]*memstore.Record{},
		dependents: map[types.UID]sets.Set[types.UID]{},
		contents:   map[string]sets.Set[types.UID]{},
		namespaces: map[string]types.UID{},
		protected:  sets.New[types.UID](),
	}}
	config := server.Config(server)
	config.UserAgent = "kube-controller-manager"
	config.Impersonate.UserName = "system:serviceaccount:kube-system:generic-garbage-collector"
	config.Impersonate.Groups = []string{user.SystemPrivilegedGroup}
	if c.metadata, err = metadata.NewForConfig(config); err != nil {
		return err
	}
	if c.core, err = kubernetes.NewForConfig(config); err != nil {
		return err
	}
	queue := workqueue.NewTypedRateLimitingQueue(workqueue.DefaultTypedItemBasedRateLimiter[types.UID]())
	server.Store().Follow(func(change memstore.Change) {
		for _, uid := range c.graph.apply(change) {
			queue.Add(uid)
		}
	})
	server.Go(func(ctx context.Context) {
		context.AfterFunc(ctx, queue.ShutDown)
		for uid, done := queue.Get(); !done; uid, done = queue.Get() {
			switch err := c.sync(ctx, uid); {
			case err == nil || ctx.Err() != nil:
				queue.Forget(uid)
			case apierrors.IsConflict(err) || apierrors.IsNotFound(err) || queue.NumRequeues(uid) > 0:
				queue.AddRateLimited(uid)
			default:
				klog.FromContext(ctx).Error(err, "The fake cluster cannot collect an object, and goes on trying", "uid", uid)
				queue.AddRateLimited(uid)
			}
			queue.Done(uid)
		}
	})
	return nil
}

func (c *collector) sync(ctx context.Context, uid types.UID) error {
	object := c.graph.get(uid)
	if object == nil {
		return nil
	}
	if c.Namespaces && object.Deleting && object.Resource == namespaces.GroupResource() {
		if err := c.emptyNamespace(ctx, object); err != nil {
			return err
		}
	}
	switch {
	case protectionOf(object) != "" && !c.isInUse(object):
		return c.dropFinalizer(ctx, object, protectionOf(object))
	case !c.Garbage:
		return nil
	case !object.Deleting:
		return c.followOwners(ctx, object)
	case slices.Contains(object.Finalizers, metav1.FinalizerOrphanDependents):
		return c.orphanDependents(ctx, object)
	case isDeletingDependents(object):
		return c.awaitDependents(ctx, object)
	}
	return nil
}

// write makes a request about an object, in a version that is served now.
func (c *collector) write(object *memstore.Record, request func(metadata.ResourceInterface) error) error {
	resource, err := c.server.StoredVersion(object.Resource)
	if err != nil {
		return err
	}
	if resource.Empty() {
		return fmt.Errorf("no version of %s is served", object.Resource)
	}
	return request(c.metadata.Resource(resource).Namespace(object.Namespace))
}

// remove and edit fail with a conflict if the object has changed since it was judged.

func (c *collector) remove(ctx context.Context, object *memstore.Record, policy *metav1.DeletionPropagation) error {
	return c.write(object, func(client metadata.ResourceInterface) error {
		unchanged := &metav1.Preconditions{UID: &object.UID, ResourceVersion: new(fmt.Sprint(object.Revision))}
		return client.Delete(ctx, object.Name, metav1.DeleteOptions{Preconditions: unchanged, PropagationPolicy: policy})
	})
}

func (c *collector) edit(ctx context.Context, object *memstore.Record, owners []metav1.OwnerReference, finalizers []string) error {
	var patch struct {
		Metadata struct {
			ResourceVersion string                  `json:"resourceVersion"`
			Owners          []metav1.OwnerReference `json:"ownerReferences"`
			Finalizers      []string                `json:"finalizers"`
		} `json:"metadata"`
	}
	patch.Metadata.ResourceVersion, patch.Metadata.Owners, patch.Metadata.Finalizers = fmt.Sprint(object.Revision), owners, finalizers
	body, err := json.Marshal(patch)
	if err != nil {
		return err
	}
	return c.write(object, func(client metadata.ResourceInterface) error {
		_, err := client.Patch(ctx, object.Name, types.MergePatchType, body, metav1.PatchOptions{})
		return err
	})
}
