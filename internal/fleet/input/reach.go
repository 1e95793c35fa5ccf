package input

import (
	"maps"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	fulfillmentv1alpha1 "github.com/ironpool-dev/ironpool/api/fulfillment/v1alpha1"
	osacv1alpha1 "github.com/ironpool-dev/ironpool/api/osac/v1alpha1"
	"github.com/ironpool-dev/ironpool/internal/kinds"
	"github.com/ironpool-dev/ironpool/internal/sdk/marks"
	"github.com/ironpool-dev/ironpool/pkg/manifest"
)

// NodePoolKind is Karpenter's own.
var NodePoolKind = schema.GroupKind{Group: "karpenter.sh", Kind: "NodePool"}

// IsOurs says whether an object is of one of ironpool's kinds.
func IsOurs(object *unstructured.Unstructured) bool {
	_, known := kinds.Of(object.GroupVersionKind())
	return known
}

// IsNodePool says whether an object is one of Karpenter's own pools.
func IsNodePool(object *unstructured.Unstructured) bool {
	return object.GroupVersionKind().GroupKind() == NodePoolKind
}

// IsClass says whether a kind is a node class, of any provider.
func IsClass(kind schema.GroupKind) bool {
	return strings.HasSuffix(kind.Kind, "NodeClass") || marks.DecidesAlone(kind)
}

// MayReachMachines says whether a change of any object of this one's kind could replace, restart or wipe a node or a host.
// Whether a ConfigMap, a Secret or a namespace could depends on what names it, so this is false for those.
func MayReachMachines(object *unstructured.Unstructured) bool {
	kind := object.GroupVersionKind().GroupKind()
	if IsOurs(object) {
		return true
	}
	if kind == (schema.GroupKind{Group: apiextensionsv1.GroupName, Kind: "CustomResourceDefinition"}) {
		var plural string
		plural, kind.Group, _ = strings.Cut(object.GetName(), ".")
		if strings.HasSuffix(plural, "nodeclasses") {
			return true
		}
	}
	return KindMayReachMachines(kind)
}

// KindMayReachMachines is MayReachMachines for any kind but that of a CRD.
func KindMayReachMachines(kind schema.GroupKind) bool {
	if IsClass(kind) || kind == (schema.GroupKind{Kind: "Node"}) {
		return true
	}
	groups := []string{
		"karpenter.sh", "hypershift.openshift.io", osacv1alpha1.GroupName, fulfillmentv1alpha1.GroupName, "metal3.io", "cluster.x-k8s.io",
		"machineconfiguration.openshift.io", "machine.openshift.io", "config.openshift.io", "operator.openshift.io",
		"performance.openshift.io", "tuned.openshift.io", "sriovnetwork.openshift.io",
	}
	return slices.ContainsFunc(groups, func(group string) bool { return kind.Group == group || strings.HasSuffix(kind.Group, "."+group) })
}

// DropNulls takes each field with no value in a NodePool or a class for unset, as the server does for kubectl.
// In ironpool's own kinds the reader has done so.
func DropNulls(documents []manifest.Document) {
	for _, document := range documents {
		if IsNodePool(document.Object) || IsClass(document.Object.GroupVersionKind().GroupKind()) {
			dropNulls(document.Object.Object)
		}
	}
}

func dropNulls(value any) {
	switch value := value.(type) {
	case map[string]any:
		maps.DeleteFunc(value, func(_ string, field any) bool { return field == nil })
		for _, field := range value {
			dropNulls(field)
		}
	case []any:
		for _, item := range value {
			dropNulls(item)
		}
	}
}
