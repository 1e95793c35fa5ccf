package plan

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	fulfillmentv1alpha1 "github.com/ironpool-dev/ironpool/api/fulfillment/v1alpha1"
	osacv1alpha1 "github.com/ironpool-dev/ironpool/api/osac/v1alpha1"
	"github.com/ironpool-dev/ironpool/internal/fleet/decision"
	"github.com/ironpool-dev/ironpool/internal/kinds"
	"github.com/ironpool-dev/ironpool/internal/sdk/marks"
)

// mayReachMachines says whether a change of an object could replace, restart or wipe a node or a host.
func mayReachMachines(object *unstructured.Unstructured) bool {
	kind := keyOf(object).kind
	if _, ours := kinds.Of(object.GroupVersionKind()); ours || strings.HasSuffix(kind.Kind, "NodeClass") || marks.DecidesAlone(kind) {
		return true
	}
	if kind.Group == "" {
		isStub := kind.Kind == "Secret" && object.GetNamespace() == decision.UserDataNamespace
		return kind.Kind == "Node" || kind.Kind == "ConfigMap" || isStub
	}
	if kind == definitionKind {
		_, kind.Group, _ = strings.Cut(object.GetName(), ".")
	}
	groups := []string{
		"karpenter.sh", "hypershift.openshift.io", osacv1alpha1.GroupName, fulfillmentv1alpha1.GroupName, "metal3.io", "cluster.x-k8s.io",
		"machineconfiguration.openshift.io", "machine.openshift.io", "config.openshift.io", "operator.openshift.io",
		"performance.openshift.io", "tuned.openshift.io", "sriovnetwork.openshift.io",
	}
	return slices.ContainsFunc(groups, func(group string) bool { return kind.Group == group || strings.HasSuffix(kind.Group, "."+group) })
}
