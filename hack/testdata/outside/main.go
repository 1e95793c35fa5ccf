// Command operator is what a new user might write: it labels every pool that has no team.
package main

import (
	"context"
	"flag"
	"log"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/ironpool-dev/ironpool"
	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	karpenterac "github.com/ironpool-dev/ironpool/applyconfiguration/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/clientset/versioned"
	"github.com/ironpool-dev/ironpool/informers/externalversions"
)

func main() {
	kubeconfig := flag.String("kubeconfig", "", "path of a kubeconfig")
	flag.Parse()
	config, err := clientcmd.BuildConfigFromFlags("", *kubeconfig)
	if err != nil {
		log.Fatal(err)
	}
	cs, err := ironpool.NewForConfig(config)
	if err != nil {
		log.Fatal(err)
	}
	log.Fatal(run(context.Background(), cs))
}

func run(ctx context.Context, cs versioned.Interface) error {
	informer := externalversions.NewSharedInformerFactory(cs, 0).Karpenter().V1beta1().OpenshiftNodePools().TypedInformer()
	_, err := informer.AddTypedEventHandler(cache.TypedResourceEventHandlerFuncs[*karpenterv1beta1.OpenshiftNodePool]{
		AddFunc: func(pool *karpenterv1beta1.OpenshiftNodePool) {
			labelled := karpenterac.OpenshiftNodePool(pool.Name).WithUID(pool.UID).WithLabels(map[string]string{"team": "none"})
			if pool.Labels["team"] != "" {
				return
			}
			if _, err := cs.KarpenterV1beta1().OpenshiftNodePools().Apply(ctx, labelled, metav1.ApplyOptions{FieldManager: "operator"}); err != nil {
				log.Print(err)
			}
		},
	})
	if err != nil {
		return err
	}
	informer.RunWithContext(ctx)
	return ctx.Err()
}
