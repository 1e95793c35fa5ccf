package ironpool_test

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"

	"github.com/ironpool-dev/ironpool"
	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	karpenterac "github.com/ironpool-dev/ironpool/applyconfiguration/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/informers/externalversions"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster"
	"github.com/ironpool-dev/ironpool/pkg/nodepool"
)

// start stands for your cluster. It has the pool "general".
func start() (config *rest.Config, stop func()) {
	pool := &karpenterv1beta1.OpenshiftNodePool{ObjectMeta: metav1.ObjectMeta{Name: "general"}}
	pool.Spec.Template.Spec.NodeClassRef = karpenterv1beta1.NodeClassReference{Group: "karpenter.k8s.aws", Kind: "EC2NodeClass", Name: "default"}
	cluster, err := fakecluster.New(fakecluster.Options{Objects: []runtime.Object{pool}})
	check(err)
	return cluster.Config(), cluster.Close
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// An Update changes only what you changed. Fields that this build does not know stay.
func Example_update() {
	config, stop := start()
	defer stop()
	cs, err := ironpool.NewForConfig(config)
	check(err)
	ctx, pools := context.Background(), cs.KarpenterV1beta1().OpenshiftNodePools()

	pool, err := pools.Get(ctx, "general", metav1.GetOptions{})
	check(err)
	pool.Labels = map[string]string{"team": "payments"}
	pool, err = pools.Update(ctx, pool, metav1.UpdateOptions{})
	check(err)
	fmt.Println(pool.Labels["team"], pool.Generation)
	// Output: payments 1
}

// An Apply states the fields that you own, and leaves the others to their owners.
func Example_apply() {
	config, stop := start()
	defer stop()
	cs, err := ironpool.NewForConfig(config)
	check(err)

	mine := karpenterac.OpenshiftNodePool("general").WithSpec(karpenterac.OpenshiftNodePoolSpec().WithWeight(10))
	pool, err := cs.KarpenterV1beta1().OpenshiftNodePools().Apply(context.Background(), mine, metav1.ApplyOptions{FieldManager: "me"})
	check(err)
	fmt.Println(*pool.Spec.Weight, pool.Spec.Template.Spec.NodeClassRef.Name)
	// Output: 10 default
}

// An informer keeps a cache, which its lister reads.
func Example_watch() {
	config, stop := start()
	defer stop()
	cs, err := ironpool.NewForConfig(config)
	check(err)
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()

	factory := externalversions.NewSharedInformerFactory(cs, 0)
	pools := factory.Karpenter().V1beta1().OpenshiftNodePools().Lister()
	factory.Start(ctx.Done())
	factory.WaitForCacheSync(ctx.Done())
	pool, err := pools.Get("general")
	check(err)
	fmt.Println(pool.Name, nodepool.IsReady(pool))
	// Output: general false
}

func ExampleNewForConfig() {
	cluster, err := fakecluster.New(fakecluster.Options{}) // stands for your cluster
	if err != nil {
		panic(err)
	}
	defer cluster.Close()
	cs, err := ironpool.NewForConfig(cluster.Config(), ironpool.SkipManagedFields(),
		ironpool.OnDecodeError(func(err *ironpool.DecodeError) { fmt.Println("skipping", err.Name) }))
	if err != nil {
		panic(err)
	}
	pools, err := cs.KarpenterV1beta1().OpenshiftNodePools().List(context.Background(), metav1.ListOptions{})
	fmt.Println(len(pools.Items), err)
	// Output: 0 <nil>
}
