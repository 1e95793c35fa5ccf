package ctrlclient_test

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	osacac "github.com/ironpool-dev/ironpool/applyconfiguration/osac/v1alpha1"
	"github.com/ironpool-dev/ironpool/clientset/versioned/scheme"
	"github.com/ironpool-dev/ironpool/pkg/baremetal"
	"github.com/ironpool-dev/ironpool/pkg/baremetal/ctrlclient"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster"
)

// In a reconciler, c is the manager's client.
func ExampleInstances() {
	check := func(err error) {
		if err != nil {
			panic(err)
		}
	}
	cluster, err := fakecluster.New(fakecluster.Options{}) // It stands for your hub.
	check(err)
	defer cluster.Close()
	c, err := client.New(cluster.Config(), client.Options{Scheme: scheme.Scheme})
	check(err)

	desired := osacac.BareMetalInstance("db", "default").WithSpec(osacac.BareMetalInstanceSpec().WithHostType("small").WithTemplateID("rhel"))
	instance, err := baremetal.Apply(context.Background(), ctrlclient.Instances(c, "default"), desired, metav1.ApplyOptions{FieldManager: "me"})
	check(err)
	fmt.Println(instance.Name, baremetal.IsReady(instance))
	// Output: db false
}
