package main

import (
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/ironpool-dev/ironpool/pkg/controllers/nodepool"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster/simulate"
)

// start returns a cluster on which the node pool controller runs.
func start(t *testing.T, objects ...runtime.Object) *rest.Config {
	t.Helper()
	config := fakecluster.Start(t, fakecluster.Options{CRDs: simulate.KarpenterCRDs(), Objects: objects}).Config()
	stopped := make(chan error)
	go func() { stopped <- nodepool.Run(t.Context(), config, nodepool.Options{}) }()
	t.Cleanup(func() { require.NoError(t, <-stopped) })
	return config
}

func TestSecondRunChangesNothing(t *testing.T) {
	config := start(t)
	for _, action := range []string{"created", "unchanged"} {
		var out strings.Builder
		require.NoError(t, run(t.Context(), &out, config, false))
		require.Regexp(t, `^(\S+ `+action+`\n){3}audit passed`, out.String())
	}
}

func TestPriorityClassIsReplacedOnlyForAnImmutableField(t *testing.T) {
	for old, replaced := range map[*schedulingv1.PriorityClass]bool{
		{Value: 5}: true,
		{Value: priorityValue, PreemptionPolicy: new(corev1.PreemptNever)}: true,
		{Value: priorityValue, GlobalDefault: true}:                        false,
	} {
		old.Name, old.UID = priorityName, "old"
		config := start(t, old)
		require.NoError(t, run(t.Context(), io.Discard, config, false))
		class, err := kubernetes.NewForConfigOrDie(config).SchedulingV1().PriorityClasses().Get(t.Context(), priorityName, metav1.GetOptions{})
		require.NoError(t, err)
		require.Equal(t, replaced, class.UID != old.UID)
		require.EqualValues(t, priorityValue, class.Value)
		require.False(t, class.GlobalDefault)
	}
}

func TestHostedClusterGetsNoEC2NodeClass(t *testing.T) {
	var out strings.Builder
	require.NoError(t, run(t.Context(), &out, start(t), true))
	require.Contains(t, out.String(), "\nOpenshiftEC2NodeClass/general created\nOpenshiftNodePool/general created\n")
}
