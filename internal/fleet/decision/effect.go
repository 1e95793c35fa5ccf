package decision

import (
	"cmp"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/internal/fleet/drift"
	"github.com/ironpool-dev/ironpool/internal/sdk/convert"
	"github.com/ironpool-dev/ironpool/pkg/osstream"
)

// inEffect says whether a pool's nodes run what it asks for. With several causes, the
// reason is the first one's, and the message has them all.
func (o Outcome) inEffect() verdict {
	if o.Blocked != nil {
		return failed(karpenterv1beta1.ReasonNotRendered, convert.Message(o.Blocked))
	}

	var causes []verdict
	asked, outdated := o.askedStream, len(drift.Against(o.Stored).Outdated(o.Fleet.claims))
	wrong, unknown := offStream(o.Fleet.current(o.Stored), asked)

	switch {
	case wrong != "" && o.Decider == ClassDecides:
		causes = append(causes, failed(karpenterv1beta1.ReasonClassDecides,
			fmt.Sprintf("the node class decides what boots: %s, not %s", wrong, asked)))
	case wrong != "":
		causes = append(causes, failed(karpenterv1beta1.ReasonWrongStream,
			fmt.Sprintf("new nodes came up on another stream: %s, not %s", wrong, asked)))
	}
	if len(o.Pool.Spec.Config) > 0 && o.Decider != TokenDecides {
		causes = append(causes, failed(karpenterv1beta1.ReasonConfigNotDelivered,
			"nothing delivers spec.config to these nodes: their class's user data decides their configuration"))
	}
	switch {
	case outdated > 0:
		causes = append(
			causes,
			failed(karpenterv1beta1.ReasonRollingOut, fmt.Sprintf("%d of %d nodes are outdated", outdated, len(o.Fleet.claims))),
		)
	case o.IsIdle():
		causes = append(causes, failed(karpenterv1beta1.ReasonNoNodes, noClaimsMessage))
	case len(o.Fleet.nodes) == 0:
		causes = append(causes, failed(karpenterv1beta1.ReasonNoNodes, "no node has booted"))
	case unknown != "" && o.Pool.Spec.OSImageStream.Name != "":
		causes = append(causes, verdict{metav1.ConditionUnknown, karpenterv1beta1.ReasonUnknownOS, unknown})
	}

	if _, waiting := o.unregisteredSince(); waiting {
		causes = append(causes, failed(karpenterv1beta1.ReasonNoNodes, o.unregisteredMessage()))
	}
	if len(causes) == 0 {
		return asExpected()
	}
	first := causes[0]
	for _, other := range causes[1:] {
		first.message += "; " + other.message
	}
	return first
}

// offStream describes the first node that runs another stream, and the first whose stream cannot be told.
func offStream(nodes []*corev1.Node, asked string) (wrong, unknown string) {
	if asked == "" {
		return "", ""
	}
	for _, node := range nodes {
		version, err := osstream.ParseOSImage(node.Status.NodeInfo.OSImage)
		if err != nil {
			unknown = cmp.Or(unknown, fmt.Sprintf("node %s runs %.200q, whose stream is not known", node.Name, node.Status.NodeInfo.OSImage))
		} else if version.Stream() != asked {
			wrong = cmp.Or(wrong, fmt.Sprintf("node %s runs %s", node.Name, version.Stream()))
		}
	}
	return wrong, unknown
}
