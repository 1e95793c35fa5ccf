package sdk

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/ironpool-dev/ironpool/api/crds"
	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/clientset/versioned"
	"github.com/ironpool-dev/ironpool/internal/kinds"
	"github.com/ironpool-dev/ironpool/internal/sdk/convert"
	"github.com/ironpool-dev/ironpool/internal/testing/fixture"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/internal/testing/testplane"
)

func TestUnsetFieldsGetTheServersDefaults(t *testing.T) {
	onServer(t, func(t *testing.T, cs versioned.Interface) {
		ctx, pools := testenv.Context(t), cs.KarpenterV1beta1().OpenshiftNodePools()
		pool := testenv.Must(pools.Create(ctx, fixture.Pool("p"), metav1.CreateOptions{}))(t)
		require.EqualValues(t, "720h", pool.Spec.Template.Spec.ExpireAfter)
		require.EqualValues(t, "0s", pool.Spec.Disruption.ConsolidateAfter)
		require.Equal(t, []karpenterv1beta1.Budget{{Nodes: "10%"}}, pool.Spec.Disruption.Budgets)
		require.Equal(t, []karpenterv1beta1.Requirement{}, pool.Spec.Template.Spec.Requirements)

		pool.Spec.Disruption = karpenterv1beta1.Disruption{Budgets: []karpenterv1beta1.Budget{}}
		pool.Spec.Template.Spec.ExpireAfter = "60m"
		testenv.Must(pools.Update(ctx, pool, metav1.UpdateOptions{}))(t)
		pool = testenv.Must(pools.Get(ctx, "p", metav1.GetOptions{}))(t)
		again := testenv.Must(pools.Update(ctx, pool, metav1.UpdateOptions{}))(t)
		require.Equal(t, pool.ResourceVersion, again.ResourceVersion)
		require.Equal(t, []karpenterv1beta1.Budget{}, again.Spec.Disruption.Budgets)
		require.EqualValues(t, "0s", again.Spec.Disruption.ConsolidateAfter)
		require.EqualValues(t, "60m", again.Spec.Template.Spec.ExpireAfter)
	})
}

func TestCases(t *testing.T) {
	onServer(t, func(t *testing.T, cs versioned.Interface) {
		for i, c := range fixture.Cases() {
			ctx, client := testenv.Context(t), cs.KarpenterV1beta1()
			err := client.RESTClient().Post().Resource("openshiftnodepools").Param("fieldValidation", "Strict").Body(c.Object).Do(ctx).Error()
			_, getErr := client.OpenshiftNodePools().Get(ctx, fmt.Sprint("case-", i), metav1.GetOptions{})
			if c.Refused == "" {
				require.NoError(t, err, c.Name)
				require.NoError(t, getErr, c.Name)
			} else {
				require.ErrorContains(t, err, c.Refused, c.Name)
				require.True(t, apierrors.IsNotFound(getErr), c.Name)
			}
		}
	})
}

func TestStreamCannotGoBackOnceObserved(t *testing.T) {
	onServer(t, func(t *testing.T, cs versioned.Interface) {
		ctx, pools := testenv.Context(t), cs.KarpenterV1beta1().OpenshiftNodePools()
		pool := testenv.Must(pools.Create(ctx, fixture.Pool("p"), metav1.CreateOptions{}))(t)
		request := func(stream string) error {
			pool.Spec.OSImageStream.Name = stream
			updated, err := pools.Update(ctx, pool, metav1.UpdateOptions{})
			if err == nil {
				pool = updated
			}
			return err
		}
		require.NoError(t, request("rhel-10"))
		require.NoError(t, request("rhel-9"), "a request can be taken back")
		pool.Status.OSImageStream.Name = "rhel-10"
		pool = testenv.Must(pools.UpdateStatus(ctx, pool, metav1.UpdateOptions{}))(t)
		pool.Spec.Weight = new(int32(3))
		require.NoError(t, request("rhel-9"), "an unchanged request blocks no other edit")
		require.NoError(t, request(""))
		require.ErrorContains(t, request("rhel-9"), "spec.osImageStream.name")
	})
}

func TestFullObjectsSurviveOnUpstreamCRDs(t *testing.T) {
	instanceCRD, streamCRD := testenv.UpstreamCRD(t, "baremetalinstances"), testenv.UpstreamCRD(t, "osimagestreams")
	plane := testplane.Start(t)
	require.NoError(t, crds.Install(testenv.Context(t), plane.Config, instanceCRD, streamCRD, crds.OpenshiftNodePool(), crds.Order(),
		testenv.UpstreamCRD(t, "baremetalpools"), testenv.UpstreamCRD(t, "openshiftec2nodeclasses-cpuoptions")))
	testenv.Wipe(t, plane.Config)
	fullObjectsSurvive(t, versioned.NewForConfigOrDie(plane.Config))
}

func TestFullObjectsSurvive(t *testing.T) { onServer(t, fullObjectsSurvive) }

// fullObjectsSurvive sends every stored object through the typed client's codec, there and back.
func fullObjectsSurvive(t *testing.T, cs versioned.Interface) {
	ctx := testenv.Context(t)
	for _, name := range fixture.StoredNames() {
		if name == "BareMetalInstance-selector" {
			continue // The CRD with host types refuses it.
		}
		text := fixture.StoredJSON(name)
		stored := testenv.Decode[unstructured.Unstructured](t, string(text))
		kind, _ := kinds.Of(stored.GroupVersionKind())
		send := func(verb string, object runtime.Object, path ...string) runtime.Object {
			request := fixture.RESTClient(cs, kind).Verb(verb).NamespaceIfScoped("default", kind.Namespaced).Resource(kind.Plural).Suffix(path...)
			answer := kind.New()
			require.NoError(t, request.Param("fieldValidation", "Strict").Body(object).Do(ctx).Into(answer), name)
			return answer
		}
		object := kind.New()
		require.NoError(t, yaml.UnmarshalStrict(text, object))
		object.(metav1.Object).SetResourceVersion(send("POST", object).(metav1.Object).GetResourceVersion())
		read := send("PUT", object, stored.GetName(), "status")
		updated := send("PUT", read, stored.GetName())
		require.Equal(t, read, updated, name)

		got := testenv.Must(convert.Unstructured(updated))(t)
		require.Equal(t, stored.Object["spec"], got.Object["spec"], name)
		require.Equal(t, stored.Object["status"], got.Object["status"], name)
	}
}
