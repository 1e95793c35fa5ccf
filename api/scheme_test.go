package api_test

import (
	"encoding/json"
	"fmt"
	"reflect"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ironpool-dev/ironpool/api"
	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/clientset/versioned/fake"
	clientsetscheme "github.com/ironpool-dev/ironpool/clientset/versioned/scheme"
	"github.com/ironpool-dev/ironpool/internal/testing/fixture"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
)

func ExampleAddToScheme() {
	scheme := runtime.NewScheme()
	if err := api.AddToScheme(scheme); err != nil {
		panic(err)
	}
	fmt.Println(scheme.Recognizes(karpenterv1beta1.SchemeGroupVersion.WithKind("OpenshiftNodePool")))
	// Output: true
}

func TestRoundTrips(t *testing.T) {
	for seed := range int64(200) {
		for _, object := range fixture.Random(seed) {
			empty := func() runtime.Object { return reflect.New(reflect.TypeOf(object).Elem()).Interface().(runtime.Object) }
			text := testenv.Must(json.Marshal(object))(t)

			fromJSON, fromUnstructured := empty(), empty()
			require.NoError(t, json.Unmarshal(text, fromJSON))
			content := testenv.Must(runtime.DefaultUnstructuredConverter.ToUnstructured(object))(t)
			require.NoError(t, runtime.DefaultUnstructuredConverter.FromUnstructured(content, fromUnstructured))

			for _, copied := range []runtime.Object{fromJSON, fromUnstructured, object.DeepCopyObject()} {
				require.True(t, equality.Semantic.DeepEqual(object, copied), "seed %d", seed)
				if pool, ok := object.(*karpenterv1beta1.OpenshiftNodePool); ok {
					// Semantic equality takes an empty list for an absent one, and here they differ.
					require.Equal(t, pool.Spec.Disruption.Budgets, copied.(*karpenterv1beta1.OpenshiftNodePool).Spec.Disruption.Budgets, "seed %d", seed)
				}
			}
		}
	}
}

// theirs stands for the Go type of a kind's owner.
type theirs struct{ metav1.PartialObjectMetadata }

func TestLivesBesideTheOwnersTypes(t *testing.T) {
	stream := schema.GroupVersionKind{Group: "machineconfiguration.openshift.io", Version: "v1", Kind: "OSImageStream"}
	class := schema.GroupVersionKind{Group: karpenterv1beta1.GroupName, Version: "v1", Kind: "OpenshiftEC2NodeClass"}
	for _, addToScheme := range []func(*runtime.Scheme) error{api.AddToScheme, clientsetscheme.AddToScheme, fake.AddToScheme} {
		scheme := runtime.NewScheme()
		scheme.AddKnownTypeWithName(stream, &theirs{})
		require.NoError(t, addToScheme(scheme))
		require.NoError(t, addToScheme(scheme))
		scheme.AddKnownTypeWithName(class, &theirs{})

		require.IsType(t, &theirs{}, testenv.Must(scheme.New(stream))(t))
		require.True(t, scheme.Recognizes(schema.GroupVersionKind{Group: "osac.openshift.io", Version: "v1alpha1", Kind: "BareMetalPoolList"}))
	}
	require.True(t, clientsetscheme.Scheme.Recognizes(class), "the typed client needs it")
}
