package operator_test

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	osacac "github.com/ironpool-dev/ironpool/applyconfiguration/osac/v1alpha1"
	"github.com/ironpool-dev/ironpool/internal/testing/fixture"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster"
	"github.com/ironpool-dev/ironpool/pkg/operator"
)

func ExampleNewManager() {
	cluster, err := fakecluster.New(fakecluster.Options{}) // stands for your cluster
	if err != nil {
		panic(err)
	}
	defer cluster.Close()

	manager, err := operator.NewManager(cluster.Config(), ctrl.Options{})
	if err != nil {
		panic(err)
	}
	pool := &karpenterv1beta1.OpenshiftNodePool{ObjectMeta: metav1.ObjectMeta{Name: "general"}}
	pool.Spec.Template.Spec.NodeClassRef = karpenterv1beta1.NodeClassReference{Group: "karpenter.k8s.aws", Kind: "EC2NodeClass", Name: "default"}
	err = manager.GetClient().Create(context.Background(), pool)
	fmt.Println(pool.Spec.Template.Spec.ExpireAfter, err)
	// Output: 720h <nil>
}

// requestsCounted returns how many requests to a host client-go's metrics have seen.
func requestsCounted(t *testing.T, host string) (count int) {
	for _, family := range testenv.Must(metrics.Registry.Gather())(t) {
		for _, series := range family.GetMetric() {
			if family.GetName() == "rest_client_requests_total" && strings.Contains(series.String(), host) {
				count += int(series.GetCounter().GetValue())
			}
		}
	}
	return count
}

func TestAManagerSeesChangesAndCountsEachRequestOnce(t *testing.T) {
	config := fakecluster.Start(t, fakecluster.Options{}).Config()
	config.Host, config.Timeout = "http://counted.invalid", time.Hour
	var sent atomic.Int64
	testenv.Intercept(config, func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
		sent.Add(1)
		return next.RoundTrip(request)
	})
	manager := testenv.Must(operator.NewManager(config, ctrl.Options{Metrics: metricsserver.Options{BindAddress: "0"}}))(t)
	c := manager.GetClient()
	testenv.Background(t, manager.Start)
	require.True(t, manager.GetCache().WaitForCacheSync(t.Context()))
	require.NoError(t, c.List(t.Context(), &karpenterv1beta1.OpenshiftNodePoolList{}))

	pool := fixture.Pool("p")
	require.NoError(t, c.Create(t.Context(), pool))
	testenv.Eventually(t, func() error { return c.Get(t.Context(), client.ObjectKey{Name: "p"}, pool) })
	require.EqualValues(t, sent.Load(), requestsCounted(t, "counted.invalid"))
}

func TestAClientsOptionsHold(t *testing.T) {
	config := fakecluster.Start(t, fakecluster.Options{Objects: []runtime.Object{fixture.Instance("i")}}).Config()
	dry := testenv.Must(operator.NewClient(config, client.Options{DryRun: new(true), FieldOwner: "me"}))(t)
	before, after := fixture.Instance("i"), fixture.Instance("i")
	require.NoError(t, dry.Get(t.Context(), client.ObjectKeyFromObject(before), before))

	edited := before.DeepCopy()
	edited.Spec.TemplateID = "noop"
	require.NoError(t, dry.Update(t.Context(), edited))
	require.True(t, slices.ContainsFunc(edited.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == "me" }))
	require.NoError(t, dry.Apply(t.Context(), osacac.BareMetalInstance("i", "default").WithSpec(osacac.BareMetalInstanceSpec().WithTemplateID("noop")), client.ForceOwnership))
	require.NoError(t, dry.Get(t.Context(), client.ObjectKeyFromObject(after), after))
	require.Equal(t, before, after)
}
