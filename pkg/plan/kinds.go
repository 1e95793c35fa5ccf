package plan

import (
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	karpapis "sigs.k8s.io/karpenter/pkg/apis"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	machineconfigurationv1 "github.com/ironpool-dev/ironpool/api/machineconfiguration/v1"
	"github.com/ironpool-dev/ironpool/internal/fleet/input"
	"github.com/ironpool-dev/ironpool/internal/kinds"
	"github.com/ironpool-dev/ironpool/internal/sdk/marks"
)

type objectKey struct {
	kind            schema.GroupKind
	namespace, name string
}

func keyOf(object *unstructured.Unstructured) objectKey {
	return objectKey{object.GroupVersionKind().GroupKind(), object.GetNamespace(), object.GetName()}
}

// The kinds whose effects a plan knows.
var (
	poolKind        = kinds.Named(kinds.OpenshiftNodePool).GroupKind()
	nodePoolKind    = input.NodePoolKind
	claimKind       = schema.GroupKind{Group: karpapis.Group, Kind: "NodeClaim"}
	classKind       = schema.GroupKind{Group: marks.EC2Group, Kind: marks.EC2Kind}
	hostedClassKind = schema.GroupKind{Group: karpenterv1beta1.GroupName, Kind: karpenterv1beta1.KindOpenshiftEC2NodeClass}
	configMapKind   = schema.GroupKind{Kind: "ConfigMap"}
	secretKind      = schema.GroupKind{Kind: "Secret"}
	instanceKind    = kinds.Named(kinds.BareMetalInstance).GroupKind()
	hostPoolKind    = kinds.Named(kinds.BareMetalPool).GroupKind()
	orderKind       = kinds.Named(kinds.Order).GroupKind()
	streamsKind     = kinds.Named(kinds.OSImageStream).GroupKind()
	configPoolKind  = schema.GroupKind{Group: machineconfigurationv1.GroupName, Kind: "MachineConfigPool"}
	namespaceKind   = schema.GroupKind{Kind: "Namespace"}
	definitionKind  = schema.GroupKind{Group: apiextensionsv1.GroupName, Kind: "CustomResourceDefinition"}
)

// isBystander says that nothing which is done to an object can reach a node or a host.
func isBystander(object *unstructured.Unstructured) bool {
	return !input.MayReachMachines(object) && !slices.Contains([]schema.GroupKind{configMapKind, secretKind, namespaceKind}, keyOf(object).kind)
}

// isOfTheFleet says whether a kind is that of pools, classes or hosts.
func isOfTheFleet(kind schema.GroupKind) bool {
	return input.IsClass(kind) || slices.Contains([]schema.GroupKind{poolKind, nodePoolKind, instanceKind, hostPoolKind, orderKind}, kind)
}
