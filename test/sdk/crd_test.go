package sdk

import (
	"context"
	"encoding/json"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ironpool-dev/ironpool/api/crds"
	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/clientset/versioned"
	"github.com/ironpool-dev/ironpool/internal/testing/fixture"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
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
	plane := testenv.Plane(t)
	require.NoError(t, crds.Install(testenv.Context(t), plane.Config, instanceCRD, streamCRD, crds.OpenshiftNodePool()))
	eachClient(t, func(t *testing.T, connect constructor) {
		testenv.Wipe(t, plane.Config)
		fullObjectsSurvive(t, testenv.Must(connect(plane.Config))(t))
	})
}

func TestFullObjectsSurvive(t *testing.T) { onServer(t, fullObjectsSurvive) }

func fullObjectsSurvive(t *testing.T, cs versioned.Interface) {
	survives(t, cs.KarpenterV1beta1().OpenshiftNodePools(), "OpenshiftNodePool")
	survives(t, cs.KarpenterV1beta1().OpenshiftNodePools(), "OpenshiftNodePool-static")
	survives(t, cs.OsacV1alpha1().BareMetalInstances("default"), "BareMetalInstance")
	survives(t, cs.MachineconfigurationV1().OSImageStreams(), "OSImageStream")
}

type writer[T any] interface {
	Create(context.Context, *T, metav1.CreateOptions) (*T, error)
	Get(context.Context, string, metav1.GetOptions) (*T, error)
	Update(context.Context, *T, metav1.UpdateOptions) (*T, error)
	UpdateStatus(context.Context, *T, metav1.UpdateOptions) (*T, error)
}

func survives[T any, P interface {
	*T
	metav1.Object
}](t *testing.T, client writer[T], file string) {
	ctx, text := testenv.Context(t), fixture.StoredJSON(file)
	object := P(testenv.Decode[T](t, string(text)))
	created := P(testenv.Must(client.Create(ctx, object, metav1.CreateOptions{FieldValidation: "Strict"}))(t))
	object.SetResourceVersion(created.GetResourceVersion())
	testenv.Must(client.UpdateStatus(ctx, object, metav1.UpdateOptions{FieldValidation: "Strict"}))(t)
	read := P(testenv.Must(client.Get(ctx, object.GetName(), metav1.GetOptions{}))(t))
	updated := P(testenv.Must(client.Update(ctx, read, metav1.UpdateOptions{}))(t))
	require.Equal(t, read.GetResourceVersion(), updated.GetResourceVersion())

	var want, got struct{ Spec, Status json.RawMessage }
	require.NoError(t, json.Unmarshal(text, &want))
	require.NoError(t, json.Unmarshal(testenv.Must(json.Marshal(updated))(t), &got))
	require.JSONEq(t, string(want.Spec), string(got.Spec))
	require.JSONEq(t, string(want.Status), string(got.Status))
}
