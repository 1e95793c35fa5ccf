package rollout_test

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"

	"github.com/ironpool-dev/ironpool/internal/await"
	"github.com/ironpool-dev/ironpool/internal/testing/controlplane"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster/simulate"
	"github.com/ironpool-dev/ironpool/pkg/karpenter"
	"github.com/ironpool-dev/ironpool/pkg/rollout"
)

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func ExampleWait() {
	ctx, cancel := context.WithTimeout(context.Background(), testenv.Patience)
	defer cancel()
	cluster := must(controlplane.Start(ctx)) // stands for your cluster
	defer func() { check(cluster.Stop()) }()
	check(cluster.StartKarpenter(ctx, simulate.KarpenterOptions{BootKWOK: controlplane.BootByLabel}))
	clients := rollout.Clients{Karpenter: must(karpenter.NewForConfig(cluster.Config)), Core: kubernetes.NewForConfigOrDie(cluster.Config).CoreV1()}
	boot := func(stream string) {
		rendered := must(karpenter.Render(controlplane.StaticPool("general", 1), karpenter.Machine{Stream: stream}))
		must(clients.Karpenter.NodePools().Patch(ctx, "general", types.ApplyPatchType, must(rendered.MarshalJSON()), metav1.PatchOptions{FieldManager: "me"}))
	}
	boot("rhel-9")
	for len(must(clients.Core.Nodes().List(ctx, metav1.ListOptions{LabelSelector: "karpenter.sh/initialized"})).Items) == 0 {
		check(await.Pause(ctx, nil))
	}

	snapshot := must(rollout.Record(ctx, clients, "general"))
	boot("rhel-10")
	report := must(rollout.Wait(ctx, clients, snapshot, rollout.Options{RequireNewer: true}))
	fmt.Println(report.Before[0].OSImage)
	fmt.Println(report.After[0].OSImage)
	// Output:
	// Red Hat Enterprise Linux CoreOS 9.6.20250715-0 (Plow)
	// Red Hat Enterprise Linux CoreOS 10.2.20260724-0 (Coughlan)
}
