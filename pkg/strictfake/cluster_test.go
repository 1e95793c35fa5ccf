//go:build realserver

package strictfake_test

import (
	"context"
	"slices"
	"strings"
	"testing"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/ironpool-dev/ironpool/clientset/versioned"
	"github.com/ironpool-dev/ironpool/internal/sdk/convert"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster"
)

const widgetCRD = "pkg/fakecluster/testdata/widgets.yaml"

// The fake cluster is compared on ironpool's kinds, on another project's and on a built-in one.
var (
	widgets = kind{
		gvk: schema.GroupVersionKind{Group: "example.com", Version: "v1beta1", Kind: "Widget"}, namespace: "default", name: "a",
		base:   "spec: {shape: round, size: 1}",
		change: "spec: {size: 2}", rival: "spec: {size: 3}", invalid: "spec: {size: 11}", forbidden: "spec: {shape: square}",
		status: "status: {phase: Ready, replicas: 2}", otherStatus: "status: {phase: Broken}", invalidStatus: "status: {phase: Odd}",
	}
	configMaps = kind{
		gvk: corev1.SchemeGroupVersion.WithKind("ConfigMap"), namespace: "maps", name: "a",
		base:   "data: {a: one}",
		change: "data: {a: two}", rival: "data: {a: three}", invalid: `data: {"no spaces": x}`, forbidden: "immutable: true",
		status: "status: {a: b}", otherStatus: "status: {c: d}", invalidStatus: "status: 1",
	}
	everyKind = append(slices.Clone(kinds), widgets, configMaps)
)

func (k kind) resource() schema.GroupVersionResource {
	resource, _ := meta.UnsafeGuessKindToResource(k.gvk)
	return resource
}

func wipedServer(t testing.TB, k kind) *rest.Config {
	config := rest.CopyConfig(shared.Plane(t).Config)
	config.WarningHandler = rest.NoWarnings{}
	testenv.Eventually(t, func() error { // until the CRD is established
		_, err := dynamic.NewForConfigOrDie(config).Resource(k.resource()).List(t.Context(), all)
		return err
	})
	testenv.WipeNamespace(t, config, k.resource(), k.namespace)
	return config
}

func newCluster(t testing.TB, k kind) *rest.Config {
	options := fakecluster.Options{Objects: []runtime.Object{&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: configMaps.namespace}}}}
	if k == widgets {
		options.CRDPaths = []string{"../../" + widgetCRD}
	}
	return fakecluster.Start(t, options).Config()
}

func configBackend(config *rest.Config) backend {
	return func(k kind) client {
		if slices.Contains(kinds, k) {
			return clientsetBackend(versioned.NewForConfigOrDie(config))(k)
		}
		return untyped{dynamic.NewForConfigOrDie(config).Resource(k.resource()).Namespace(k.namespace)}
	}
}

type untyped struct{ dynamic.ResourceInterface }

func (c untyped) create(ctx context.Context, object runtime.Object, options metav1.CreateOptions) (runtime.Object, error) {
	return c.Create(ctx, object.(*unstructured.Unstructured), options)
}

func (c untyped) get(ctx context.Context, name string) (runtime.Object, error) {
	return c.Get(ctx, name, metav1.GetOptions{})
}

func (c untyped) update(
	ctx context.Context,
	object runtime.Object,
	subresource string,
	options metav1.UpdateOptions,
) (runtime.Object, error) {
	return c.Update(ctx, object.(*unstructured.Unstructured), options, strings.Fields(subresource)...)
}

func (c untyped) patch(
	ctx context.Context,
	name string,
	patchType types.PatchType,
	body []byte,
	subresource string,
	options metav1.PatchOptions,
) (runtime.Object, error) {
	return c.Patch(ctx, name, patchType, body, options, strings.Fields(subresource)...)
}

func (c untyped) delete(ctx context.Context, name string, options metav1.DeleteOptions) error {
	return c.Delete(ctx, name, options)
}

func (c untyped) deleteAll(ctx context.Context, options metav1.DeleteOptions, selection metav1.ListOptions) error {
	return c.DeleteCollection(ctx, options, selection)
}

func (c untyped) list(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
	return c.List(ctx, options)
}

func (c untyped) watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	return c.Watch(ctx, options)
}

func (c untyped) scale(ctx context.Context, name string, scale *autoscalingv1.Scale, options metav1.UpdateOptions) (runtime.Object, error) {
	if scale == nil {
		return c.Get(ctx, name, metav1.GetOptions{}, "scale")
	}
	scale.SetGroupVersionKind(autoscalingv1.SchemeGroupVersion.WithKind("Scale"))
	object, err := convert.To[unstructured.Unstructured](scale)
	if err != nil {
		return nil, err
	}
	return c.Update(ctx, object, options, "scale")
}
