package nodepool

import (
	"context"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"

	"github.com/ironpool-dev/ironpool/clientset/versioned"
	karpenterinformers "github.com/ironpool-dev/ironpool/informers/externalversions/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/internal/fleet/controller"
	"github.com/ironpool-dev/ironpool/internal/fleet/decision"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster"
)

func TestAStalledListHoldsUpNoOtherName(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stub := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: decision.UserDataNamespace, Name: "sound"}}
		cluster := fakecluster.Start(t, fakecluster.Options{Objects: []runtime.Object{stub}})
		cluster.Inject(fakecluster.Fault{Delay: time.Hour, Match: func(request fakecluster.Request) bool { return request.Name == "stalled" }})

		var running sync.WaitGroup
		defer running.Wait()
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		pools := karpenterinformers.NewTypedOpenshiftNodePoolInformer(versioned.NewForConfigOrDie(cluster.Config()), 0, poolIndexers())
		stubs := newBootSources(ctx, &running, &reconciler{
			Env:    controller.Env{Config: cluster.Config(), Kube: kubernetes.NewForConfigOrDie(cluster.Config())},
			inputs: &inputs{pools: pools.GetTypedIndexer()},
		}).stubs

		stalled := make(chan error, 1)
		go func() {
			_, err := stubs.get("stalled")
			stalled <- err
		}()
		synctest.Wait()
		began := time.Now()
		require.NotNil(t, testenv.Must(stubs.get("sound"))(t))
		require.Zero(t, time.Since(began))

		// The worker that asked for the stalled name comes back too, and no other waits for that name again.
		require.ErrorContains(t, <-stalled, "has not answered")
		began = time.Now()
		_, err := stubs.get("stalled")
		require.ErrorContains(t, err, "has not answered")
		require.Zero(t, time.Since(began))
	})
}
