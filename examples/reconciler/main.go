// Command reconciler copies each pool's team from an annotation to a label, so that pools can be selected by it.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"syscall"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/util/workqueue"

	"github.com/ironpool-dev/ironpool"
	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	karpenterac "github.com/ironpool-dev/ironpool/applyconfiguration/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/clientset/versioned"
	"github.com/ironpool-dev/ironpool/informers/externalversions"
	karpenterlisters "github.com/ironpool-dev/ironpool/listers/karpenter/v1beta1"
)

const (
	teamKey      = "example.com/team"
	fieldManager = "team-labeller"
)

type controller struct {
	client versioned.Interface
	pools  karpenterlisters.OpenshiftNodePoolLister
	queue  workqueue.TypedRateLimitingInterface[string]
}

// newController returns once the cache is filled. It stops when ctx ends.
func newController(ctx context.Context, client versioned.Interface) (*controller, error) {
	factory := externalversions.NewSharedInformerFactory(client, 0)
	informer := factory.Karpenter().V1beta1().OpenshiftNodePools()
	c := &controller{
		client: client,
		pools:  informer.Lister(),
		queue:  workqueue.NewTypedRateLimitingQueue(workqueue.DefaultTypedControllerRateLimiter[string]()),
	}
	context.AfterFunc(ctx, c.queue.ShutDown)

	// Handlers only enqueue. All the work is in sync.
	enqueue := func(pool any) { c.queue.Add(pool.(*karpenterv1beta1.OpenshiftNodePool).Name) }
	_, err := informer.Informer().AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    enqueue,
		UpdateFunc: func(_, pool any) { enqueue(pool) },
	})
	if err != nil {
		return nil, err
	}
	factory.StartWithContext(ctx)
	return c, factory.WaitForCacheSyncWithContext(ctx).AsError()
}

func (c *controller) work(ctx context.Context) {
	for name, closed := c.queue.Get(); !closed; name, closed = c.queue.Get() {
		if err := c.sync(ctx, name); err != nil {
			log.Printf("pool %q: %v", name, err)
			c.queue.AddRateLimited(name)
		} else {
			c.queue.Forget(name)
		}
		c.queue.Done(name)
	}
}

func (c *controller) sync(ctx context.Context, name string) error {
	pool, err := c.pools.Get(name) // from the cache, so it must not be changed
	if apierrors.IsNotFound(err) {
		return nil
	} else if err != nil {
		return err
	}

	// An apply removes whatever this manager owns and leaves out, so start from what it owns.
	own, err := karpenterac.ExtractOpenshiftNodePool(pool, fieldManager)
	if err != nil {
		return err
	}
	team := pool.Annotations[teamKey]
	if own.Labels[teamKey] == team {
		return nil
	}
	if team == "" {
		delete(own.Labels, teamKey)
	} else {
		own.WithLabels(map[string]string{teamKey: team})
	}

	own.WithUID(pool.UID) // or the apply would make a deleted pool again
	options := metav1.ApplyOptions{FieldManager: fieldManager, Force: true}
	if _, err := c.client.KarpenterV1beta1().OpenshiftNodePools().Apply(ctx, own, options); err != nil {
		return fmt.Errorf("label it: %w", err)
	}
	return nil
}

func run(ctx context.Context, config *rest.Config) error {
	client, err := ironpool.NewForConfig(config)
	if err != nil {
		return err
	}
	c, err := newController(ctx, client)
	if err != nil {
		return err
	}
	c.work(ctx)
	return nil
}

func main() {
	kubeconfig := flag.String("kubeconfig", "", "path of a kubeconfig; by default kubectl's rules apply")
	flag.Parse()
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = *kubeconfig
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, nil).ClientConfig()
	if err != nil {
		log.Fatal(err)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err = run(ctx, config)
	stop()
	if err != nil {
		log.Fatal(err)
	}
}
