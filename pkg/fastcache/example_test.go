package fastcache_test

import (
	"fmt"

	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/ironpool-dev/ironpool/clientset/versioned/scheme"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster"
	"github.com/ironpool-dev/ironpool/pkg/fastcache"
	"github.com/ironpool-dev/ironpool/pkg/fastclient"
	"github.com/ironpool-dev/ironpool/pkg/lossless"
)

// One option gives a manager the fast decoder. Its client and its controllers stay as they are.
func ExampleNew() {
	cluster, err := fakecluster.New(fakecluster.Options{}) // It stands for your cluster.
	if err != nil {
		panic(err)
	}
	defer cluster.Close()

	_, err = ctrl.NewManager(lossless.Config(cluster.Config()), ctrl.Options{
		Scheme:   scheme.Scheme,
		NewCache: fastcache.New(fastclient.Options{}),
	})
	fmt.Println(err)
	// Output: <nil>
}
