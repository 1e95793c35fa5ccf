package rollout_test

import (
	"context"
	"fmt"
	"log"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/ironpool-dev/ironpool/clientset/versioned"
	"github.com/ironpool-dev/ironpool/pkg/karpenter"
	"github.com/ironpool-dev/ironpool/pkg/rollout"
)

// This moves the pool "general" of a cluster to RHEL 10, and verifies that every node follows.
func ExampleWait() {
	ctx := context.Background()
	config, err := clientcmd.BuildConfigFromFlags("", "kubeconfig")
	if err != nil {
		log.Fatal(err)
	}
	karpenterClient, err := karpenter.NewForConfig(config)
	if err != nil {
		log.Fatal(err)
	}
	clients := rollout.Clients{Karpenter: karpenterClient, Core: kubernetes.NewForConfigOrDie(config).CoreV1()}
	before, err := rollout.Record(ctx, clients, "general")
	if err != nil {
		log.Fatal(err)
	}

	pools := versioned.NewForConfigOrDie(config).KarpenterV1beta1().OpenshiftNodePools()
	change := []byte(`{"spec":{"osImageStream":{"name":"rhel-10"}}}`)
	if _, err := pools.Patch(ctx, "general", types.MergePatchType, change, metav1.PatchOptions{}); err != nil {
		log.Fatal(err)
	}

	report, err := rollout.Wait(ctx, clients, before, rollout.Options{RequireNewer: true})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(report.Before[0].OSImage, "->", report.After[0].OSImage)
}
