//go:build realserver

package strictfake_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"

	fulfillmentv1alpha1 "github.com/ironpool-dev/ironpool/api/fulfillment/v1alpha1"
	karpenterv1 "github.com/ironpool-dev/ironpool/api/karpenter/v1"
	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	machineconfigurationv1 "github.com/ironpool-dev/ironpool/api/machineconfiguration/v1"
	osacv1alpha1 "github.com/ironpool-dev/ironpool/api/osac/v1alpha1"
	"github.com/ironpool-dev/ironpool/clientset/versioned"
	"github.com/ironpool-dev/ironpool/clientset/versioned/scheme"
	"github.com/ironpool-dev/ironpool/internal/kinds/allcrds"
)

// kind holds the YAML fragments that let one scenario run on any kind.
type kind struct {
	gvk       schema.GroupVersionKind
	namespace string
	name      string
	// base is a valid spec. change and rival set one field to two values; invalid sets one wrongly.
	base, change, rival, invalid string
	// forbidden is valid alone, but not as a change from base once status is set.
	forbidden                          string
	status, otherStatus, invalidStatus string
}

var digest = "@sha256:" + strings.Repeat("a", 64)

func streams(names ...string) string {
	var entries []string
	for _, name := range names {
		entries = append(entries, "{name: "+name+", osImage: a.b/os"+digest+", osExtensionsImage: a.b/ext"+digest+"}")
	}
	return "status: {defaultStream: rhel-9, availableStreams: [" + strings.Join(entries, ", ") + "]}"
}

func condition(name string) string {
	return "conditions: [{type: " + name + `, status: "True", reason: R, message: m, lastTransitionTime: "2020-01-01T00:00:00Z"}]`
}

var kinds = []kind{
	{
		gvk:           karpenterv1beta1.SchemeGroupVersion.WithKind("OpenshiftNodePool"),
		name:          "a",
		base:          "spec: {replicas: 1, template: {spec: {nodeClassRef: {group: g, kind: K, name: c}}}}",
		change:        "spec: {replicas: 2}",
		rival:         "spec: {replicas: 3}",
		invalid:       "spec: {template: {spec: {expireAfter: 30d}}}",
		forbidden:     "spec: {template: {spec: {nodeClassRef: {kind: Other}}}}",
		status:        "status: {nodes: 4, " + condition("A") + "}",
		otherStatus:   "status: {" + condition("B") + "}",
		invalidStatus: "status: {observedGeneration: -1}",
	},
	{
		gvk:           osacv1alpha1.SchemeGroupVersion.WithKind("BareMetalInstance"),
		namespace:     "default",
		name:          "a",
		base:          `spec: {hostType: small, externalHostID: "", templateID: t}`,
		change:        "spec: {runStrategy: Always}",
		rival:         "spec: {runStrategy: Halted}",
		invalid:       "spec: {templateID: has-hyphen}",
		forbidden:     "spec: {hostType: large}",
		status:        "status: {phase: Ready, " + condition("A") + "}",
		otherStatus:   "status: {" + condition("B") + "}",
		invalidStatus: "status: {phase: Odd}",
	},
	{
		gvk: machineconfigurationv1.SchemeGroupVersion.WithKind("OSImageStream"), name: "cluster",
		base:   "spec: {defaultStream: rhel-9}",
		change: "spec: {defaultStream: rhel-10}", rival: "spec: {defaultStream: rhel-11}", invalid: "spec: {defaultStream: Not_DNS}",
		forbidden: "spec: {defaultStream: unavailable}",
		status:    streams("rhel-9", "rhel-10"), otherStatus: streams("rhel-9", "rhel-11"), invalidStatus: streams("other"),
	},
	{
		gvk:           osacv1alpha1.SchemeGroupVersion.WithKind("BareMetalPool"),
		namespace:     "default",
		name:          "a",
		base:          "spec: {hostSets: [{hostType: small, replicas: 1}], profile: {name: p}}",
		change:        "spec: {hostSets: [{hostType: small, replicas: 2}]}",
		rival:         "spec: {hostSets: [{hostType: small, replicas: 3}]}",
		invalid:       "spec: {hostSets: [{hostType: small, replicas: 0}]}",
		forbidden:     "spec: {profile: {name: other}}",
		status:        "status: {phase: Ready, " + condition("A") + "}",
		otherStatus:   "status: {" + condition("B") + "}",
		invalidStatus: "status: {phase: Odd}",
	},
	{
		gvk:           karpenterv1.SchemeGroupVersion.WithKind("OpenshiftEC2NodeClass"),
		name:          "a",
		base:          "spec: {kubelet: {maxPods: 10, unknown: [1]}}",
		change:        "spec: {kubelet: {maxPods: 20}}",
		rival:         "spec: {kubelet: {maxPods: 30}}",
		invalid:       "spec: {version: four.one}",
		forbidden:     "spec: {kubelet: {podsPerCore: 99}}",
		status:        "status: {version: v, " + condition("A") + "}",
		otherStatus:   "status: {" + condition("B") + "}",
		invalidStatus: "status: {subnets: [{id: a}]}",
	},
	{
		gvk:           fulfillmentv1alpha1.SchemeGroupVersion.WithKind("Order"),
		namespace:     "default",
		name:          "a",
		base:          "spec: {runStrategy: Always, catalogItem: small, templateParameters: {disk: [1]}}",
		change:        "spec: {tenant: blue}",
		rival:         "spec: {tenant: red}",
		invalid:       "spec: {runStrategy: Sometimes}",
		forbidden:     "spec: {tenant: " + strings.Repeat("x", 254) + "}",
		status:        "status: {state: Placed, placement: {hub: east}}",
		otherStatus:   "status: {message: m}",
		invalidStatus: "status: {placement: {hub: west}}", // An order's status has one rule, that a placement stays.
	},
}

func TestEveryKindHasScenarios(t *testing.T) { require.Len(t, kinds, len(allcrds.All())) }

func (k kind) new() runtime.Object {
	if !scheme.Scheme.Recognizes(k.gvk) {
		return &unstructured.Unstructured{}
	}
	return k.newOf(k.gvk.Kind)
}

func (k kind) newOf(name string) runtime.Object {
	object, err := scheme.Scheme.New(k.gvk.GroupVersion().WithKind(name))
	if err != nil {
		panic(err)
	}
	return object
}

// client is a typed client of any kind, or controller-runtime's.
type client interface {
	create(context.Context, runtime.Object, metav1.CreateOptions) (runtime.Object, error)
	get(context.Context, string) (runtime.Object, error)
	update(context.Context, runtime.Object, string, metav1.UpdateOptions) (runtime.Object, error)
	patch(context.Context, string, types.PatchType, []byte, string, metav1.PatchOptions) (runtime.Object, error)
	delete(context.Context, string, metav1.DeleteOptions) error
	deleteAll(context.Context, metav1.DeleteOptions, metav1.ListOptions) error
	list(context.Context, metav1.ListOptions) (runtime.Object, error)
	watch(context.Context, metav1.ListOptions) (watch.Interface, error)
	// scale reads the scale subresource, or writes it if given one.
	scale(context.Context, string, *autoscalingv1.Scale, metav1.UpdateOptions) (runtime.Object, error)
}

type backend func(kind) client

func clientsetBackend(cs versioned.Interface) backend {
	return func(k kind) client {
		switch k.gvk.Kind {
		case "OpenshiftNodePool":
			return wrap(cs.KarpenterV1beta1().OpenshiftNodePools())
		case "BareMetalPool":
			return wrap(cs.OsacV1alpha1().BareMetalPools(k.namespace))
		case "OpenshiftEC2NodeClass":
			return wrap(cs.KarpenterV1().OpenshiftEC2NodeClasses())
		case "BareMetalInstance":
			return wrap(cs.OsacV1alpha1().BareMetalInstances(k.namespace))
		case "OSImageStream":
			return wrap(cs.MachineconfigurationV1().OSImageStreams())
		case "Order":
			return wrap(cs.FulfillmentV1alpha1().Orders(k.namespace))
		}
		panic("add the typed client of " + k.gvk.Kind + " here")
	}
}

type generated[T, L runtime.Object] interface {
	Create(context.Context, T, metav1.CreateOptions) (T, error)
	Get(context.Context, string, metav1.GetOptions) (T, error)
	Update(context.Context, T, metav1.UpdateOptions) (T, error)
	UpdateStatus(context.Context, T, metav1.UpdateOptions) (T, error)
	Patch(context.Context, string, types.PatchType, []byte, metav1.PatchOptions, ...string) (T, error)
	Delete(context.Context, string, metav1.DeleteOptions) error
	DeleteCollection(context.Context, metav1.DeleteOptions, metav1.ListOptions) error
	List(context.Context, metav1.ListOptions) (L, error)
	Watch(context.Context, metav1.ListOptions) (watch.Interface, error)
}

type typed[T, L runtime.Object] struct{ generated[T, L] }

func wrap[T, L runtime.Object](c generated[T, L]) client { return typed[T, L]{c} }

func (c typed[T, L]) create(ctx context.Context, object runtime.Object, options metav1.CreateOptions) (runtime.Object, error) {
	return c.Create(ctx, object.(T), options)
}

func (c typed[T, L]) get(ctx context.Context, name string) (runtime.Object, error) {
	return c.Get(ctx, name, metav1.GetOptions{})
}

func (c typed[T, L]) update(
	ctx context.Context,
	object runtime.Object,
	subresource string,
	options metav1.UpdateOptions,
) (runtime.Object, error) {
	if subresource == "status" {
		return c.UpdateStatus(ctx, object.(T), options)
	}
	return c.Update(ctx, object.(T), options)
}

func (c typed[T, L]) patch(
	ctx context.Context,
	name string,
	patchType types.PatchType,
	body []byte,
	subresource string,
	options metav1.PatchOptions,
) (runtime.Object, error) {
	return c.Patch(ctx, name, patchType, body, options, strings.Fields(subresource)...)
}

func (c typed[T, L]) delete(ctx context.Context, name string, options metav1.DeleteOptions) error {
	return c.Delete(ctx, name, options)
}

func (c typed[T, L]) deleteAll(ctx context.Context, options metav1.DeleteOptions, selection metav1.ListOptions) error {
	return c.DeleteCollection(ctx, options, selection)
}

func (c typed[T, L]) list(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
	return c.List(ctx, options)
}

func (c typed[T, L]) watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	return c.Watch(ctx, options)
}

func (c typed[T, L]) scale(
	ctx context.Context,
	name string,
	scale *autoscalingv1.Scale,
	options metav1.UpdateOptions,
) (runtime.Object, error) {
	pools, ok := c.generated.(interface {
		GetScale(context.Context, string, metav1.GetOptions) (*autoscalingv1.Scale, error)
		UpdateScale(context.Context, string, *autoscalingv1.Scale, metav1.UpdateOptions) (*autoscalingv1.Scale, error)
	})
	switch {
	case !ok:
		return nil, errors.ErrUnsupported
	case scale == nil:
		return pools.GetScale(ctx, name, metav1.GetOptions{})
	}
	return pools.UpdateScale(ctx, name, scale, options)
}
