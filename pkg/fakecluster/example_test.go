package fakecluster_test

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/ironpool-dev/ironpool/pkg/fakecluster"
)

// Any client runs on a cluster's Config, and gets the answers of a real server. In a test, call Start instead of New.
func Example() {
	cluster, err := fakecluster.New(fakecluster.Options{})
	if err != nil {
		panic(err)
	}
	defer cluster.Close()

	secrets := corev1client.NewForConfigOrDie(cluster.Config()).Secrets("missing")
	_, err = secrets.Create(context.Background(), &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "s"}}, metav1.CreateOptions{})
	fmt.Println(err)
	// Output: namespaces "missing" not found
}
