// Package marks reads what the node pool controller leaves on NodePools, and knows the kinds of node class.
package marks

import (
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
)

// Controller is the name of the node pool controller's Lease, and its field manager.
const Controller = "ironpool-nodepool"

// AskedStream annotates a NodePool whose template cannot say it with the stream that its pool asks for.
// It is not on the template, so it replaces no node.
const AskedStream = karpenterv1beta1.GroupName + "/asked-os-stream"

// AnyStream is the value of AskedStream which says that the template's label does not count and any stream will do.
const AnyStream = "any"

// StreamAskedOf returns the stream that a NodePool's new nodes must run, or "" if any will do.
func StreamAskedOf(nodePool *karpv1.NodePool) string {
	asked, class := nodePool.Annotations[AskedStream], nodePool.Spec.Template.Spec.NodeClassRef
	if asked == AnyStream {
		return ""
	}
	if asked != "" || (class != nil && DecidesAlone(class.GroupKind())) {
		return asked // Its template's label may be one that is only kept to spare the nodes.
	}
	return nodePool.Spec.Template.Labels[karpenterv1beta1.LabelOSStream]
}

// LabelRestored is on each object that Velero has restored.
const LabelRestored = "velero.io/restore-name"
