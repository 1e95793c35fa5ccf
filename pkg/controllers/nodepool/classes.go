package nodepool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/internal/fleet/controller"
	"github.com/ironpool-dev/ironpool/internal/fleet/decision"
	"github.com/ironpool-dev/ironpool/internal/sdk/marks"
)

const (
	byBase = "base"
	// classGrace leaves a pool the time to point at a class that has just been made for it.
	classGrace = 10 * time.Second
	roleAdvice = "derived classes need the rights in derived-classes.yaml"
)

// classes keeps the derived EC2NodeClasses. They stay unstructured, so that every setting of a base is copied.
type classes struct {
	r      *reconciler
	client dynamic.ResourceInterface
	all    *source[*unstructured.Unstructured]
	// queue holds the names of classes to tend.
	queue controller.Queue[string]
}

func watchClasses(ctx context.Context, running *sync.WaitGroup, r *reconciler) (*classes, error) {
	informer := newDynamicInformer(r.dynamic, decision.Classes, "", nil)
	c := &classes{
		r:      r,
		client: r.dynamic.Resource(decision.Classes),
		all:    newSource(decision.Classes, informer),
		queue:  controller.NewQueue[string](ctx),
	}
	return c, errors.Join(
		informer.AddTypedIndexers(cache.TypedIndexers[*unstructured.Unstructured]{
			byBase: func(class *unstructured.Unstructured) ([]string, error) { return []string{decision.BaseOf(class)}, nil },
		}),
		controller.OnObject(informer, c.changed),
		controller.OnObject(r.nodePools, func(nodePool *karpv1.NodePool) { c.queue.Add(decision.ClassOfNodePool(nodePool)) }),
		controller.OnObject(r.pools, func(pool *karpenterv1beta1.OpenshiftNodePool) { c.queue.Add(pool.Spec.Template.Spec.NodeClassRef.Name) }),
		controller.OnObject(r.claims, func(claim *karpv1.NodeClaim) { c.queue.Add(decision.ClassOfClaim(claim)) }),
		c.all.start(ctx, running, r.Config, r.inputs.wakeAll),
	)
}

func (c *classes) changed(class *unstructured.Unstructured) {
	c.queue.Add(class.GetName())
	c.r.inputs.wake(byClass, class.GetName())
	if match := decision.DerivedName.FindStringSubmatch(class.GetName()); match != nil {
		c.r.inputs.wake(byClass, cmp.Or(decision.BaseOf(class), match[1])) // a stranger's may have been in the way
	}
	derived, err := c.all.informer.GetIndexer().IndexKeys(byBase, class.GetName())
	if err != nil {
		klog.ErrorS(err, "Cannot find the classes that follow a base", "base", class.GetName())
	}
	for _, className := range derived {
		c.queue.Add(className)
	}
}

// write creates a derived class, or corrects the spec of one that is ours.
func (c *classes) write(ctx context.Context, want *unstructured.Unstructured) error {
	live, err := c.all.get("", want.GetName())
	if err != nil {
		return err
	}
	var written *unstructured.Unstructured
	switch {
	case live == nil:
		written, err = c.client.Create(ctx, want, metav1.CreateOptions{FieldManager: name})
	case decision.BaseOf(live) != decision.BaseOf(want):
		return &decision.Blocked{Reason: karpenterv1beta1.ReasonNameConflict, Cause: fmt.Errorf(
			"EC2NodeClass %q already exists, and was not derived from %q: delete it, or give the base another name", live.GetName(), decision.BaseOf(want))}
	case equality.Semantic.DeepEqual(live.Object["spec"], want.Object["spec"]):
		return nil
	default:
		live = live.DeepCopy()
		live.Object["spec"] = want.Object["spec"]
		written, err = c.client.Update(ctx, live, metav1.UpdateOptions{FieldManager: name})
	}
	if apierrors.IsForbidden(err) {
		err = fmt.Errorf("%w; %s", err, roleAdvice)
	}
	if err != nil {
		return asRefusal(fmt.Errorf("write EC2NodeClass %q: %w", want.GetName(), err))
	}
	return controller.AwaitWrite(ctx, c.all.informer, written)
}

// tend deletes a derived class that nothing uses, and makes any other follow its base.
func (c *classes) tend(ctx context.Context, className string) error {
	class, err := fromCache(c.all.informer, "", className)
	if class == nil || decision.BaseOf(class) == "" || class.GetDeletionTimestamp() != nil {
		return err
	}
	used, err := c.isUsed(ctx, className)
	if err != nil {
		return err
	}
	if !used {
		return c.remove(ctx, class)
	}
	base, err := fromCache(c.all.informer, "", decision.BaseOf(class))
	if base == nil {
		return err
	}
	following, err := decision.WithSettingsOf(base, class)
	if err != nil {
		return err
	}
	return c.write(ctx, following)
}

func (c *classes) remove(ctx context.Context, class *unstructured.Unstructured) error {
	if left := classGrace - time.Since(class.GetCreationTimestamp().Time); left > 0 {
		c.queue.AddAfter(class.GetName(), left)
		return nil
	}
	err := c.client.Delete(ctx, class.GetName(), *metav1.NewPreconditionDeleteOptions(string(class.GetUID())))
	if err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("delete EC2NodeClass %q: %w", class.GetName(), err)
	}
	return nil
}

// isUsed asks the server before it says no, since the caches lag and lack what does not decode.
func (c *classes) isUsed(ctx context.Context, className string) (bool, error) {
	for _, indexer := range []cache.Indexer{c.r.pools.GetIndexer(), c.r.nodePools.GetIndexer(), c.r.claims.GetIndexer()} {
		if users, err := indexer.IndexKeys(byClass, className); err != nil || len(users) > 0 {
			return true, err
		}
	}
	nodePools, err := c.r.dynamic.Resource(nodePoolResource).List(ctx, metav1.ListOptions{})
	if err != nil {
		return true, err
	}
	for _, nodePool := range nodePools.Items {
		named, _, err := unstructured.NestedString(nodePool.Object, "spec", "template", "spec", "nodeClassRef", "name")
		if err != nil || named == className {
			return true, err
		}
	}
	return c.r.hasClaims(ctx, karpv1.NodeClassLabelKey(schema.GroupKind{Group: marks.EC2Group, Kind: marks.EC2Kind}), className)
}
