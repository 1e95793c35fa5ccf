package nodepool

import (
	"context"
	"fmt"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/cache"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/internal/controller"
	"github.com/ironpool-dev/ironpool/internal/decision"
)

// byName reads objects through one informer for each name, started on first use.
// So the right to read them can be optional, and limited to those names.
type byName[T cache.Object] struct {
	namespace string
	open      func(objectName string) (*source[T], error)

	mu      sync.Mutex
	sources map[string]*source[T]
}

// newByName returns a reader whose informers run until ctx ends. Any change that they see wakes the pools of EC2NodeClasses.
func newByName[T cache.Object](
	ctx context.Context,
	running *sync.WaitGroup,
	r *reconciler,
	resource schema.GroupVersionResource,
	namespace string,
	newInformer func(only func(*metav1.ListOptions)) cache.TypedSharedIndexInformer[T],
) *byName[T] {
	wake := func() { r.inputs.wake(byEC2, "true") }
	open := func(objectName string) (*source[T], error) {
		informer := newInformer(func(options *metav1.ListOptions) {
			options.FieldSelector = fields.OneTermEqualSelector("metadata.name", objectName).String()
		})
		if err := controller.OnChange(informer, func(_, _ T) { wake() }); err != nil {
			return nil, err
		}
		opened := newSource(resource, informer)
		return opened, opened.start(ctx, running, r.Config, wake)
	}
	return &byName[T]{namespace: namespace, open: open, sources: map[string]*source[T]{}}
}

// get returns nil if the object does not exist.
func (b *byName[T]) get(objectName string) (T, error) {
	var none T
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.sources[objectName] == nil {
		opened, err := b.open(objectName)
		if err != nil {
			return none, err
		}
		b.sources[objectName] = opened
	}
	object, err := b.sources[objectName].get(b.namespace, objectName)
	if err != nil {
		cause := fmt.Errorf("%s: %w; %s", cache.NewObjectName(b.namespace, objectName), err, roleAdvice)
		return none, &decision.Blocked{Reason: karpenterv1beta1.ReasonUnreadable, Cause: cause}
	}
	return object, nil
}
