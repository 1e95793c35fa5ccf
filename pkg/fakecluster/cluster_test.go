package fakecluster_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	crdclientset "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"

	osacv1alpha1 "github.com/ironpool-dev/ironpool/api/osac/v1alpha1"
	"github.com/ironpool-dev/ironpool/clientset/versioned"
	"github.com/ironpool-dev/ironpool/internal/testing/fixture"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster"
)

var (
	get    = metav1.GetOptions{}
	create = metav1.CreateOptions{}
	update = metav1.UpdateOptions{}
	all    = metav1.ListOptions{}

	widgets    = schema.GroupVersionResource{Group: "example.com", Version: "v1", Resource: "widgets"}
	withWidget = []string{"testdata/widgets.yaml"}
)

// inBubble runs a test on a fake clock. A goroutine that outlives it makes the bubble panic.
func inBubble(t *testing.T, options fakecluster.Options, test func(*testing.T, *fakecluster.Cluster)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) { test(t, fakecluster.Start(t, options)) })
}

// settle lets the cluster's loops finish what they can.
func settle() { time.Sleep(time.Minute) }

func core(cluster *fakecluster.Cluster) kubernetes.Interface {
	return kubernetes.NewForConfigOrDie(cluster.Config())
}

func object(t testing.TB, yaml string) *unstructured.Unstructured {
	t.Helper()
	return testenv.Decode[unstructured.Unstructured](t, yaml)
}

func widget(t testing.TB, name string) *unstructured.Unstructured {
	t.Helper()
	return object(t, "{apiVersion: example.com/v1, kind: Widget, metadata: {namespace: default, name: "+name+"}, spec: {shape: round}}")
}

func configMap(namespace, name string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
}

func TestEverythingStopsWithTheCluster(t *testing.T) {
	options := fakecluster.Options{CRDPaths: withWidget, GarbageCollection: true, NamespaceDeletion: true}
	inBubble(t, options, func(t *testing.T, cluster *fakecluster.Cluster) {
		maps := core(cluster).CoreV1().ConfigMaps("default")
		watcher := testenv.Must(maps.Watch(context.Background(), all))(t)
		cluster.Close()

		_, open := <-watcher.ResultChan()
		require.False(t, open)
		_, err := maps.List(t.Context(), all)
		require.ErrorContains(t, err, "closed")
	})
}

// Clusters share what is compiled from equal CRDs, which must hold nothing that belongs to a bubble.
func TestClustersInAndOutOfBubblesAreApart(t *testing.T) {
	createOne := func(t *testing.T, cluster *fakecluster.Cluster) {
		pools := versioned.NewForConfigOrDie(cluster.Config()).KarpenterV1beta1().OpenshiftNodePools()
		created := testenv.Must(pools.Create(t.Context(), fixture.Pool("same"), create))(t)
		require.WithinDuration(t, time.Now(), created.CreationTimestamp.Time, time.Hour)
	}
	for i := range 200 {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			t.Parallel()
			if i%2 == 0 {
				inBubble(t, fakecluster.Options{}, createOne)
			} else {
				createOne(t, fakecluster.Start(t, fakecluster.Options{}))
			}
		})
	}
}

func TestInformerSeesWrites(t *testing.T) {
	inBubble(
		t,
		fakecluster.Options{Objects: []runtime.Object{configMap("default", "seed")}},
		func(t *testing.T, cluster *fakecluster.Cluster) {
			factory := informers.NewSharedInformerFactory(core(cluster), 0)
			lister := factory.Core().V1().ConfigMaps().Lister()
			factory.Start(t.Context().Done())
			testenv.Must(core(cluster).CoreV1().ConfigMaps("default").Create(t.Context(), configMap("", "later"), create))(t)
			settle()
			testenv.Must(lister.ConfigMaps("default").Get("seed"))(t)
			testenv.Must(lister.ConfigMaps("default").Get("later"))(t)
		},
	)
}

// Widget stands for an operator's own Go type, which no scheme of ours has.
type Widget struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
}

func (w *Widget) DeepCopyObject() runtime.Object { return &Widget{w.TypeMeta, *w.DeepCopy()} }

func TestSeedsKeepStatusAndIdentity(t *testing.T) {
	instance := fixture.Instance("i")
	instance.Namespace, instance.UID, instance.Status.Phase = "made-for-it", "given", osacv1alpha1.PhaseReady
	instance.Finalizers, instance.DeletionTimestamp = []string{"example.com/hold"}, new(metav1.Date(2020, 1, 2, 0, 0, 0, 0, time.UTC))
	before := instance.DeepCopy()
	crd := testenv.Read[apiextensionsv1.CustomResourceDefinition](t, withWidget[0])
	crd.Spec.Versions = crd.Spec.Versions[1:]
	cluster := fakecluster.Start(t, fakecluster.Options{CRDs: []*apiextensionsv1.CustomResourceDefinition{crd}, Objects: []runtime.Object{
		instance,
		&corev1.ConfigMapList{Items: []corev1.ConfigMap{*configMap("", "listed")}},
		&Widget{ObjectMeta: metav1.ObjectMeta{Name: "untyped"}},
	}})
	require.Equal(t, before, instance)
	require.Empty(t, cluster.Requests())

	instances := versioned.NewForConfigOrDie(cluster.Config()).OsacV1alpha1().BareMetalInstances("made-for-it")
	stored := testenv.Must(instances.Get(t.Context(), "i", get))(t)
	require.Equal(t, instance.UID, stored.UID)
	require.Equal(t, instance.Status, stored.Status)
	require.True(t, instance.DeletionTimestamp.Equal(stored.DeletionTimestamp))
	testenv.Must(core(cluster).CoreV1().ConfigMaps("default").Get(t.Context(), "listed", get))(t)
	testenv.Must(dynamic.NewForConfigOrDie(cluster.Config()).Resource(widgets).Namespace("default").Get(t.Context(), "untyped", get))(t)
}

func TestBadOptionsNameTheCause(t *testing.T) {
	changed := func(change func(*apiextensionsv1.CustomResourceDefinition)) []*apiextensionsv1.CustomResourceDefinition {
		crd := testenv.Read[apiextensionsv1.CustomResourceDefinition](t, withWidget[0])
		change(crd)
		return []*apiextensionsv1.CustomResourceDefinition{crd}
	}
	invalid := fixture.Instance("i")
	invalid.Spec.TemplateID = "has-hyphen"
	for want, options := range map[string]fakecluster.Options{
		"seed BareMetalInstance default/i: ": {Objects: []runtime.Object{invalid}},
		"already exists":                     {Objects: []runtime.Object{configMap("a", "b"), configMap("a", "b")}},
		"cannot tell the kind":               {Objects: []runtime.Object{&Widget{}}},
		"is nil":                             {Objects: []runtime.Object{(*corev1.Pod)(nil)}},
		"missing.yaml":                       {CRDPaths: []string{"missing.yaml"}},
		"has no CustomResourceDefinition":    {CRDPaths: []string{"../../examples/nodepool/deploy.yaml"}},
		"exactly one version marked as storage": {CRDs: changed(func(crd *apiextensionsv1.CustomResourceDefinition) {
			crd.Spec.Versions[0].Storage = true
		})},
		"is already in use": {CRDPaths: withWidget, CRDs: changed(func(crd *apiextensionsv1.CustomResourceDefinition) {
			crd.Name, crd.Spec.Names.Plural = "others.example.com", "others"
		})},
		"patches/webhook.yaml:1: install CRD": {CRDPaths: []string{"testdata/kubebuilder/crd/patches/webhook.yaml"}},
	} {
		synctest.Test(t, func(t *testing.T) {
			_, err := fakecluster.New(options)
			require.ErrorContains(t, err, want)
		})
	}
}

func TestAnEditOfACRDsFileReachesTheNextCluster(t *testing.T) {
	folder := t.TempDir()
	text := string(testenv.Must(os.ReadFile("testdata/kubebuilder/crd/bases/machines.yaml"))(t))
	for _, field := range []string{"cpus", "cpus", "gpus"} {
		require.NoError(t, os.WriteFile(filepath.Join(folder, "crd.yaml"), []byte(strings.ReplaceAll(text, "cpus", field)), 0o600))
		play(t, fakecluster.Start(t, fakecluster.Options{CRDPaths: []string{folder}}).Config(), []line{
			{"", "POST", "/apis/example.test/v1/machines", "{apiVersion: example.test/v1, kind: Machine, metadata: {name: m}, spec: {cpus: 1, gpus: 1}}", `201.*"spec":{"` + field + `":1}`},
			{"", "GET", "/openapi/v3/apis/example.test/v1", "", `200.*"` + field + `":{`},
		})
	}
}

func TestCRDIsCreatedChangedAndDeletedThroughTheAPI(t *testing.T) {
	inBubble(t, fakecluster.Options{}, func(t *testing.T, cluster *fakecluster.Cluster) {
		ctx := t.Context()
		definitions := crdclientset.NewForConfigOrDie(cluster.Config()).ApiextensionsV1().CustomResourceDefinitions()
		objects := dynamic.NewForConfigOrDie(cluster.Config()).Resource(widgets).Namespace("default")
		testenv.Must(definitions.Create(ctx, testenv.Read[apiextensionsv1.CustomResourceDefinition](t, withWidget[0]), create))(t)
		settle()
		testenv.Must(objects.Create(ctx, widget(t, "a"), create))(t)
		watcher := testenv.Must(objects.Watch(ctx, all))(t)
		require.Equal(t, watch.Added, (<-watcher.ResultChan()).Type)

		newDefault := `[{"op":"add","path":"/spec/versions/1/schema/openAPIV3Schema/properties/spec/properties/size/default","value":7}]`
		testenv.Must(definitions.Patch(ctx, "widgets.example.com", types.JSONPatchType, []byte(newDefault), metav1.PatchOptions{}))(t)
		_, open := <-watcher.ResultChan()
		require.False(t, open, "a watch ends when the schema changes")
		require.Subset(t, testenv.Must(objects.Get(ctx, "a", get))(t).Object["spec"], map[string]int64{"size": 7})

		require.NoError(t, definitions.Delete(ctx, "widgets.example.com", metav1.DeleteOptions{}))
		settle()
		require.NoError(t, testenv.Gone(objects.List(ctx, all)))
		require.NoError(t, testenv.Gone(core(cluster).Discovery().ServerResourcesForGroupVersion("example.com/v1")))

		testenv.Must(definitions.Create(ctx, testenv.Read[apiextensionsv1.CustomResourceDefinition](t, withWidget[0]), create))(t)
		settle()
		require.Empty(t, testenv.Must(objects.List(ctx, all))(t).Items)
	})
}

func TestEveryServedKindCanBeListedAndExplained(t *testing.T) {
	cluster := fakecluster.Start(t, fakecluster.Options{})
	discovery, listed := core(cluster).Discovery(), 0
	documents := testenv.Must(discovery.OpenAPIV3().Paths())(t)
	_, lists, err := discovery.ServerGroupsAndResources()
	require.NoError(t, err)
	for _, list := range lists {
		version := testenv.Must(schema.ParseGroupVersion(list.GroupVersion))(t)
		at := "apis/" + list.GroupVersion
		if version.Group == "" {
			at = "api/v1"
		}
		document := string(testenv.Must(documents[at].Schema(runtime.ContentTypeJSON))(t))
		for _, resource := range list.APIResources {
			if slices.Contains(resource.Verbs, "list") {
				objects := dynamic.NewForConfigOrDie(cluster.Config()).Resource(version.WithResource(resource.Name))
				found := testenv.Must(objects.List(t.Context(), all))(t)
				require.Equal(t, resource.Kind+"List", found.GetKind())
				require.Contains(t, document, "/"+resource.Name+"/{name}")
				listed++
			}
		}
	}
	require.Greater(t, listed, 60)
	linked := string(testenv.Must(os.ReadFile("../../go.mod"))(t))
	require.Contains(t, linked, "k8s.io/apiserver v0."+testenv.Must(discovery.ServerVersion())(t).Minor+".")
}
