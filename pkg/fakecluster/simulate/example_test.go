package simulate_test

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ironpool-dev/ironpool"
	osacv1alpha1 "github.com/ironpool-dev/ironpool/api/osac/v1alpha1"
	osacac "github.com/ironpool-dev/ironpool/applyconfiguration/osac/v1alpha1"
	"github.com/ironpool-dev/ironpool/pkg/baremetal"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster/simulate"
)

// A hub gives each instance a host, and provisions it.
func ExampleNewHub() {
	check := func(err error) {
		if err != nil {
			panic(err)
		}
	}
	cluster, err := fakecluster.New(fakecluster.Options{})
	check(err)
	defer cluster.Close()
	hub, err := simulate.NewHub(cluster.Config(), simulate.HubOptions{})
	check(err)
	ctx, cancel := context.WithCancel(context.Background())
	stopped := make(chan error)
	go func() { stopped <- hub.Run(ctx) }()

	cs, err := ironpool.NewForConfig(cluster.Config())
	check(err)
	instances := cs.OsacV1alpha1().BareMetalInstances("default")
	spec := osacac.BareMetalInstanceSpec().WithHostType("small").WithTemplateID("rhel").WithRunStrategy(osacv1alpha1.RunStrategyAlways)
	_, err = instances.Apply(ctx, osacac.BareMetalInstance("db", "default").WithSpec(spec), metav1.ApplyOptions{FieldManager: "me"})
	check(err)
	running, err := baremetal.WaitState(ctx, instances, "db", baremetal.StateRunning)
	check(err)
	fmt.Println("provisioned", hub.Host(running.UID).Provisions, "time")

	cancel()
	check(<-stopped)
	// Output: provisioned 1 time
}
