package main

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster/simulate"
	"github.com/ironpool-dev/ironpool/pkg/karpenter"
)

func TestPoolIsRendered(t *testing.T) {
	pool := &karpenterv1beta1.OpenshiftNodePool{ObjectMeta: metav1.ObjectMeta{Name: "general"}}
	pool.Spec.Template.Spec.NodeClassRef = karpenterv1beta1.NodeClassReference{
		Group: "karpenter.k8s.aws",
		Kind:  "EC2NodeClass",
		Name:  "default",
	}
	cluster := fakecluster.Start(t, fakecluster.Options{CRDs: simulate.KarpenterCRDs(), Objects: []runtime.Object{pool}})

	options, kubeconfig, err := parse([]string{"--kubeconfig", cluster.Serve(t), "--release", "5.0.1", "--admission-policy=false"})
	require.NoError(t, err)
	require.True(t, options.NoAdmissionPolicy)
	stopped := make(chan error)
	go func() { stopped <- run(t.Context(), kubeconfig, options) }()
	t.Cleanup(func() { require.NoError(t, <-stopped) })

	client, err := karpenter.NewForConfig(cluster.Config())
	require.NoError(t, err)
	require.Eventually(t, func() bool {
		_, err := client.NodePools().Get(t.Context(), "general", metav1.GetOptions{})
		return err == nil
	}, time.Minute, 10*time.Millisecond)
}
