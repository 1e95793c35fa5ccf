package fakecluster_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/ironpool-dev/ironpool/clientset/versioned"
	"github.com/ironpool-dev/ironpool/internal/testing/fixture"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster"
)

func owned(name string, finalizers []string, owners ...string) *corev1.ConfigMap {
	made := configMap("default", name)
	made.UID, made.Finalizers = types.UID(name), finalizers
	for _, owner := range owners {
		made.OwnerReferences = append(made.OwnerReferences,
			metav1.OwnerReference{APIVersion: "v1", Kind: "ConfigMap", Name: owner, UID: types.UID(owner), BlockOwnerDeletion: new(true)})
	}
	return made
}

// family describes each ConfigMap by its name, a star if it is being deleted, and its owners.
func family(t *testing.T, cluster *fakecluster.Cluster, namespace string) (described []string) {
	t.Helper()
	settle()
	for _, item := range testenv.Must(core(cluster).CoreV1().ConfigMaps(namespace).List(t.Context(), all))(t).Items {
		text := item.Name
		if item.DeletionTimestamp != nil {
			text += "*"
		}
		for _, owner := range item.OwnerReferences {
			text += "<" + owner.Name
		}
		described = append(described, text)
	}
	return described
}

func release(t *testing.T, cluster *fakecluster.Cluster, namespace, name string) {
	t.Helper()
	patch := []byte(`{"metadata":{"finalizers":null}}`)
	testenv.Must(core(cluster).CoreV1().ConfigMaps(namespace).Patch(t.Context(), name, types.MergePatchType, patch, metav1.PatchOptions{}))(t)
}

var hold = []string{"example.com/hold"}

func TestGarbageCollection(t *testing.T) {
	for policy, want := range map[metav1.DeletionPropagation]struct{ held, released []string }{
		metav1.DeletePropagationBackground: {
			[]string{"grandchild*<child", "other", "shared<other"}, []string{"other", "shared<other"},
		},
		metav1.DeletePropagationForeground: {
			[]string{"child*<root", "grandchild*<child", "other", "root*", "shared<other"}, []string{"other", "shared<other"},
		},
		metav1.DeletePropagationOrphan: {
			[]string{"child", "grandchild<child", "other", "shared<other"}, []string{"child", "grandchild<child", "other", "shared<other"},
		},
	} {
		t.Run(string(policy), func(t *testing.T) {
			seeds := []runtime.Object{
				owned(
					"grandchild",
					hold,
					"child",
				),
				owned("child", nil, "root"),
				owned("shared", nil, "root", "other"),
				owned("root", nil),
				owned("other", nil),
			}
			inBubble(t, fakecluster.Options{GarbageCollection: true, Objects: seeds}, func(t *testing.T, cluster *fakecluster.Cluster) {
				require.Len(t, family(t, cluster, "default"), len(seeds))
				require.NoError(t,
					core(cluster).CoreV1().ConfigMaps("default").Delete(t.Context(), "root", metav1.DeleteOptions{PropagationPolicy: &policy}),
				)
				require.Equal(t, want.held, family(t, cluster, "default"))
				release(t, cluster, "default", "grandchild")
				require.Equal(t, want.released, family(t, cluster, "default"))
			})
		})
	}
}

func TestCircleOfOwnersIsCollectedInTheForeground(t *testing.T) {
	options := fakecluster.Options{GarbageCollection: true, Objects: []runtime.Object{owned("a", nil, "b"), owned("b", nil, "a")}}
	inBubble(t, options, func(t *testing.T, cluster *fakecluster.Cluster) {
		foreground := metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationForeground)}
		require.NoError(t, core(cluster).CoreV1().ConfigMaps("default").Delete(t.Context(), "a", foreground))
		require.Empty(t, family(t, cluster, "default"))
	})
}

func TestNamespacedOwnerNeverCollectsAPool(t *testing.T) {
	pool := fixture.Pool("p")
	pool.OwnerReferences = owned("", nil, "gone").OwnerReferences
	options := fakecluster.Options{GarbageCollection: true, Objects: []runtime.Object{pool, owned("dangling", nil, "gone")}}
	inBubble(t, options, func(t *testing.T, cluster *fakecluster.Cluster) {
		require.Empty(t, family(t, cluster, "default"))
		testenv.Must(versioned.NewForConfigOrDie(cluster.Config()).KarpenterV1beta1().OpenshiftNodePools().Get(t.Context(), "p", get))(t)
	})
}

func TestNamespaceDeletion(t *testing.T) {
	held := configMap("team", "held")
	held.Finalizers = hold
	options := fakecluster.Options{
		NamespaceDeletion: true,
		Objects:           []runtime.Object{held, configMap("team", "plain"), configMap("other", "kept")},
	}
	inBubble(t, options, func(t *testing.T, cluster *fakecluster.Cluster) {
		namespaces := core(cluster).CoreV1().Namespaces()
		require.NoError(t, namespaces.Delete(t.Context(), "team", metav1.DeleteOptions{}))
		require.Equal(t, []string{"held*"}, family(t, cluster, "team"))
		_, err := core(cluster).CoreV1().ConfigMaps("team").Create(t.Context(), configMap("", "late"), create)
		require.True(t, apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause), "%v", err)

		release(t, cluster, "team", "held")
		require.Equal(t, []string{"kept"}, family(t, cluster, "other"))
		require.NoError(t, testenv.Gone(namespaces.Get(t.Context(), "team", get)))
	})
}

func TestOneRefusedObjectDoesNotKeepTheOthersOfANamespace(t *testing.T) {
	seeds := []runtime.Object{object(t, `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: keep}
spec:
  matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], resources: [configmaps], resourceNames: [c50], operations: [DELETE]}]}
  validations: [{expression: "false", message: it is kept}]
`), object(t, `{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: keep}, spec: {policyName: keep, validationActions: [Deny]}}`)}
	for i := range 100 {
		seeds = append(seeds, configMap("team", fmt.Sprint("c", i)))
	}
	inBubble(t, fakecluster.Options{NamespaceDeletion: true, Objects: seeds}, func(t *testing.T, cluster *fakecluster.Cluster) {
		require.NoError(t, core(cluster).CoreV1().Namespaces().Delete(t.Context(), "team", metav1.DeleteOptions{}))
		require.Equal(t, []string{"c50"}, family(t, cluster, "team"))
		play(t, cluster.Config(), []line{{"", "GET", "/api/v1/namespaces/team", "", "200.*ContentDeletionFailed.*it is kept.*configmaps. has 1 resource instances"}})
	})
}

func TestCustomResourceNeedsALivingNamespace(t *testing.T) {
	options := fakecluster.Options{CRDPaths: withWidget, Objects: []runtime.Object{configMap("team", "plain")}}
	inBubble(t, options, func(t *testing.T, cluster *fakecluster.Cluster) {
		client := dynamic.NewForConfigOrDie(cluster.Config()).Resource(widgets)
		createIn := func(namespace, name string) error {
			made := widget(t, name)
			made.SetNamespace(namespace)
			_, err := client.Namespace(namespace).Create(t.Context(), made, create)
			return err
		}
		require.EqualError(t, createIn("nowhere", "a"), `namespaces "nowhere" not found`)
		require.NoError(t, createIn("team", "a"))

		require.NoError(t, core(cluster).CoreV1().Namespaces().Delete(t.Context(), "team", metav1.DeleteOptions{}))
		err := createIn("team", "late")
		require.True(t, apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause), "%v", err)
		require.NoError(t, client.Namespace("team").Delete(t.Context(), "a", metav1.DeleteOptions{}))
	})
}

func TestAdmissionPolicyWithParametersAndUsers(t *testing.T) {
	keeper := configMap("default", "keeper")
	keeper.Data = map[string]string{"user": "owner"}
	options := fakecluster.Options{CRDPaths: withWidget, Objects: []runtime.Object{keeper, object(t, `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: keep}
spec:
  paramKind: {apiVersion: v1, kind: ConfigMap}
  matchConstraints:
    resourceRules: [{apiGroups: [example.com, ""], apiVersions: ["*"], resources: [widgets, secrets], operations: [CREATE]}]
  validations: [{expression: request.userInfo.username == params.data.user, message: only the owner may}]
`), object(t, `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: keep}
spec: {policyName: keep, validationActions: [Deny], paramRef: {name: keeper, namespace: default, parameterNotFoundAction: Deny}}
`)}}
	inBubble(t, options, func(t *testing.T, cluster *fakecluster.Cluster) {
		createAs := func(user, name string) error {
			config := cluster.ConfigFor(user, "system:masters")
			_, err := dynamic.NewForConfigOrDie(config).Resource(widgets).Namespace("default").Create(t.Context(), widget(t, name), create)
			return err
		}
		require.ErrorContains(t, createAs("other", "a"), "only the owner may")
		require.NoError(t, createAs("owner", "a"))
		_, err := core(cluster).CoreV1().Secrets("default").Create(t.Context(), &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "s"}}, create)
		require.ErrorContains(t, err, "only the owner may")

		require.NoError(t,
			core(cluster).AdmissionregistrationV1().ValidatingAdmissionPolicyBindings().Delete(t.Context(), "keep", metav1.DeleteOptions{}),
		)
		require.NoError(t, createAs("other", "b"))
	})
}
