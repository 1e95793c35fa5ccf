package nodepool

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/cache"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/internal/fleet/controller"
	"github.com/ironpool-dev/ironpool/internal/fleet/decision"
)

// firstListPatience is how long a name's first list may keep the workers waiting.
const firstListPatience = 5 * time.Second

// byName reads objects through one informer for each name, started on first use.
// So the right to read them can be optional, and limited to those names.
type byName[T cache.Object] struct {
	namespace string
	// open starts an informer in the background.
	open func(objectName string) *opening[T]

	mu       sync.Mutex
	openings map[string]*opening[T]
}

// opening is an informer on its way to its first list. source and err are set once done is closed.
type opening[T cache.Object] struct {
	deadline time.Time
	done     chan struct{}
	source   *source[T]
	err      error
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
	open := func(objectName string) *opening[T] {
		informer := newInformer(func(options *metav1.ListOptions) {
			options.FieldSelector = fields.OneTermEqualSelector("metadata.name", objectName).String()
		})
		opened := &opening[T]{deadline: time.Now().Add(firstListPatience), done: make(chan struct{}), source: newSource(resource, informer)}
		running.Go(func() {
			if opened.err = controller.OnChange(informer, func(_, _ T) { wake() }); opened.err == nil {
				opened.err = opened.source.start(ctx, running, r.Config, wake)
			}
			close(opened.done)
			if time.Now().After(opened.deadline) {
				wake() // Some pools have given up waiting.
			}
		})
		return opened
	}
	return &byName[T]{namespace: namespace, open: open, openings: map[string]*opening[T]{}}
}

// get returns nil if the object does not exist.
func (b *byName[T]) get(objectName string) (T, error) {
	var none T
	opened := b.openOnce(objectName)
	if !opened.wait() {
		return none, b.unreadable(objectName, errors.New("the server has not answered yet"))
	}
	if opened.err != nil {
		b.forget(objectName, opened)
		return none, opened.err
	}
	object, err := opened.source.get(b.namespace, objectName)
	if err != nil {
		return none, b.unreadable(objectName, fmt.Errorf("%w; %s", err, roleAdvice))
	}
	return object, nil
}

func (b *byName[T]) openOnce(objectName string) *opening[T] {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.openings[objectName] == nil {
		b.openings[objectName] = b.open(objectName)
	}
	return b.openings[objectName]
}

// forget lets the next get try again after an informer has failed to start.
func (b *byName[T]) forget(objectName string, failed *opening[T]) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.openings[objectName] == failed {
		delete(b.openings, objectName)
	}
}

func (b *byName[T]) unreadable(objectName string, cause error) error {
	cause = fmt.Errorf("%s: %w", cache.NewObjectName(b.namespace, objectName), cause)
	return &decision.Blocked{Reason: karpenterv1beta1.ReasonUnreadable, Cause: cause}
}

// wait says whether the first list has ended, in time or since.
func (o *opening[T]) wait() bool {
	select {
	case <-o.done:
	case <-time.After(time.Until(o.deadline)):
	}
	select {
	case <-o.done:
		return true
	default:
		return false
	}
}
