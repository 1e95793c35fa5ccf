package fulfilment

import (
	"context"
	"errors"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1informers "k8s.io/client-go/informers/core/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"

	"github.com/ironpool-dev/ironpool"
	fulfillmentv1alpha1 "github.com/ironpool-dev/ironpool/api/fulfillment/v1alpha1"
	fulfillmentinformers "github.com/ironpool-dev/ironpool/informers/externalversions/fulfillment/v1alpha1"
	"github.com/ironpool-dev/ironpool/internal/fleet/controller"
	"github.com/ironpool-dev/ironpool/internal/sdk/await"
)

// Indexes of orders.
const (
	byID       = "id"
	byHub      = "hub" // "" for an order that is not placed
	byUserData = "user-data"
	byDigest   = "digest" // of instances, for the order that each was made for
	byPin      = "pin"    // the hub and the cluster that it was
)

type reconciler struct {
	orderStore
	options Options
	queue   controller.Queue[string]
	secrets cache.SharedIndexInformer
	catalog cache.SharedIndexInformer
	// hubs and waiting are touched only by the front queue's one worker.
	hubs map[string]*hub
	// waiting has the time since when each order that could be placed has waited for a hub to answer.
	waiting map[string]time.Time
	// startHub runs a hub's informer and workers for as long as the controller runs.
	startHub func(*corev1.Secret) *hub
}

func (o Options) run(ctx context.Context, env controller.Env) error {
	var running sync.WaitGroup
	defer running.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	started := env.Health.Starting(ctx, "the CRD of orders and the caches")
	klog.FromContext(ctx).Info("Waiting for the CRD of orders")
	if err := await.Served(ctx, env.Config, orderResource); err != nil {
		return err
	}
	cs, err := ironpool.NewForConfig(env.Config, ironpool.SkipManagedFields())
	if err != nil {
		return err
	}
	informer := fulfillmentinformers.NewOrderInformer(cs, env.Namespace, 0, cache.Indexers{})
	r := &reconciler{
		orderStore: orderStore{env, cs.FulfillmentV1alpha1().Orders(env.Namespace), informer},
		options:    o,
		queue:      controller.NewQueue[string](ctx),
		secrets:    corev1informers.NewSecretInformer(env.Kube, env.Namespace, 0, nil),
		catalog: corev1informers.NewFilteredConfigMapInformer(env.Kube, env.Namespace, 0, nil,
			func(options *metav1.ListOptions) { options.FieldSelector = "metadata.name=" + catalogName }),
		hubs:    map[string]*hub{},
		waiting: map[string]time.Time{},
	}
	r.startHub = func(record *corev1.Secret) *hub { return newHub(ctx, r, record) }
	if err := errors.Join(r.watch(ctx), controller.Start(ctx, &running, r.informer, r.secrets, r.catalog)); err != nil {
		return err
	}
	r.Metrics.OnScrape(ctx, r.reportGauges)
	r.Metrics.ReportDepth(ctx, "orders", r.queue)
	started()
	klog.FromContext(ctx).Info("Started")
	// One worker, so that each placement counts the last. It never waits for a hub.
	r.queue.Work(ctx, 1, controller.Measured(r.Metrics, r.sync))
	for _, h := range r.hubs {
		h.stop()
	}
	return nil
}

func (r *reconciler) watch(ctx context.Context) error {
	index := func(key func(*order) string) cache.IndexFunc {
		return controller.Index(func(cached *fulfillmentv1alpha1.Order) string { return key(newOrder(cached)) })
	}
	return errors.Join(
		r.Health.Require(ctx, "orders", r.informer),
		r.Health.Require(ctx, "Secrets", r.secrets),
		r.Health.Require(ctx, "the catalog", r.catalog),
		r.informer.AddIndexers(cache.Indexers{
			byID:       index((*order).id),
			byHub:      index((*order).hub),
			byPin:      index(func(o *order) string { return pin(o.Status.Placement.Hub, o.Status.Binding.Cluster) }),
			byUserData: index(func(o *order) string { return o.Spec.UserDataSecret }),
		}),
		controller.OnChange(r.informer, func(old, current *fulfillmentv1alpha1.Order) {
			if current != nil && !stillBlocked(old, current) {
				r.queue.Add(current.GetName())
			}
			if old != nil && current == nil {
				r.wake(byID, newOrder(old).id()) // Its rival may go on now.
			}
			if old == nil || current == nil || newOrder(old).hub() != newOrder(current).hub() {
				r.queue.Add(everyRecord)
			}
		}),
		controller.OnObject(r.catalog, func(*corev1.ConfigMap) { r.wake(byHub, "") }),
		controller.OnObject(r.secrets, func(secret *corev1.Secret) {
			r.wake(byUserData, secret.Name)
			r.wake(byHub, secret.Name)
			if isHub(secret) {
				r.wake(byHub, "")
			}
			r.queue.Add(everyRecord)
		}),
	)
}

// stillBlocked spots our own report of another failed try. Acting on it would skip the queue's delay.
func stillBlocked(old, current *fulfillmentv1alpha1.Order) bool {
	return controller.StillStuck(old, current, func(o *fulfillmentv1alpha1.Order) bool { return o.Status.State == fulfillmentv1alpha1.StateBlocked })
}

func (r *reconciler) wake(index, value string) {
	affected, err := controller.Indexed[*fulfillmentv1alpha1.Order](r.informer, index, value)
	if err != nil {
		klog.ErrorS(err, "Cannot find the orders to wake", "index", index)
	}
	for _, o := range affected {
		r.queue.Add(o.GetName())
	}
}
