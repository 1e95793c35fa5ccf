package operator

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/ironpool-dev/ironpool"
	"github.com/ironpool-dev/ironpool/api/crds"
	karpenterac "github.com/ironpool-dev/ironpool/applyconfiguration/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/clientset/versioned"
	"github.com/ironpool-dev/ironpool/clientset/versioned/fake"
	"github.com/ironpool-dev/ironpool/informers/externalversions"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster"
	"github.com/ironpool-dev/ironpool/pkg/nodepool"
	"github.com/ironpool-dev/ironpool/pkg/strictfake"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func applyExtractAndWatch(t *testing.T, cs versioned.Interface) {
	pools := cs.KarpenterV1beta1().OpenshiftNodePools()
	watcher, err := pools.Watch(t.Context(), metav1.ListOptions{ResourceVersion: "0"})
	check(t, err)
	defer watcher.Stop()

	class := karpenterac.NodeClassReference().WithGroup("g").WithKind("K").WithName("c")
	spec := karpenterac.OpenshiftNodePoolSpec().WithWeight(7).
		WithTemplate(karpenterac.NodeClaimTemplate().WithSpec(karpenterac.NodeClaimTemplateSpec().WithNodeClassRef(class)))
	pool, err := pools.Apply(t.Context(), karpenterac.OpenshiftNodePool("general").WithSpec(spec), metav1.ApplyOptions{FieldManager: "me"})
	check(t, err)
	own, err := karpenterac.ExtractOpenshiftNodePool(pool, "me")
	check(t, err)
	if *own.Spec.Weight != 7 {
		t.Errorf("extracted the weight %d", *own.Spec.Weight)
	}
	if event := <-watcher.ResultChan(); event.Type != watch.Added {
		t.Errorf("got the event %v", event)
	}

	factory := externalversions.NewSharedInformerFactory(cs, 0)
	lister := factory.Karpenter().V1beta1().OpenshiftNodePools().Lister()
	informer := factory.Karpenter().V1beta1().OpenshiftNodePools().Informer()
	check(t, informer.AddIndexers(nodepool.Indexers()))
	stop := make(chan struct{})
	defer factory.Shutdown()
	defer close(stop)
	factory.Start(stop)
	factory.WaitForCacheSync(stop)
	_, err = lister.Get("general")
	check(t, err)
	waiting, err := nodepool.ByReadiness(informer.GetIndexer(), false)
	check(t, err)
	if len(waiting) != 1 || waiting[0].Name != "general" {
		t.Errorf("the index has %v", waiting)
	}
}

func TestOnTheGeneratedFake(t *testing.T) { applyExtractAndWatch(t, fake.NewClientset()) }

func TestOnTheStrictFake(t *testing.T) { applyExtractAndWatch(t, strictfake.NewClientset()) }

func TestOnTheFakeCluster(t *testing.T) {
	cs, err := ironpool.NewForConfig(fakecluster.Start(t, fakecluster.Options{}).Config())
	check(t, err)
	applyExtractAndWatch(t, cs)
	version, err := cs.Discovery().ServerVersion()
	check(t, err)
	if version.Minor != "36" {
		t.Errorf("the fake cluster says that it is %s", version)
	}
}

func TestOnARealServer(t *testing.T) {
	environment := envtest.Environment{UseExistingCluster: new(false), ControlPlaneStartTimeout: 2 * time.Minute}
	environment.ControlPlane.GetAPIServer().Configure().Set("advertise-address", "127.0.0.1").
		Set("endpoint-reconciler-type", "none").Set("shutdown-send-retry-after", "true")
	config, err := environment.Start()
	check(t, err)
	defer func() { check(t, environment.Stop()) }()

	check(t, crds.Install(t.Context(), config))
	cs, err := ironpool.NewForConfig(config)
	check(t, err)
	applyExtractAndWatch(t, cs)
}
