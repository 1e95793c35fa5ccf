package nodepool_test

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/clientset/versioned/fake"
	"github.com/ironpool-dev/ironpool/informers/externalversions"
	"github.com/ironpool-dev/ironpool/pkg/nodepool"
)

func ExampleIndexers() {
	general := &karpenterv1beta1.OpenshiftNodePool{ObjectMeta: metav1.ObjectMeta{Name: "general"}}
	general.Status.Conditions = []metav1.Condition{{Type: "Ready", Status: "True"}}
	other := general.DeepCopy()
	other.Name, other.Generation, other.Spec.Template.Spec.NodeClassRef.Kind = "outdated", 2, "OtherKind"
	factory := externalversions.NewSharedInformerFactory(fake.NewClientset(general, other), 0)
	informer := factory.Karpenter().V1beta1().OpenshiftNodePools().TypedInformer()
	if err := informer.AddTypedIndexers(nodepool.Indexers()); err != nil {
		panic(err)
	}
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	factory.StartWithContext(ctx)
	factory.WaitForCacheSyncWithContext(ctx)

	ready, err := nodepool.ByReadiness(informer.GetTypedIndexer(), true)
	fmt.Println(len(ready), ready[0].Name, err)
	users, err := nodepool.ByNodeClass(informer.GetTypedIndexer(), other.Spec.Template.Spec.NodeClassRef)
	fmt.Println(len(users), users[0].Name, err)
	// Output:
	// 1 general <nil>
	// 1 outdated <nil>
}
