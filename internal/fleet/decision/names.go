package decision

import (
	"fmt"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/internal/sdk/marks"
)

// Annotations of a derived class.
const (
	annotationDerivedFrom = karpenterv1beta1.GroupName + "/derived-from"
	// annotationDerivedAs repeats the class's name, so that a user's copy of it is not taken for ours.
	annotationDerivedAs         = karpenterv1beta1.GroupName + "/derived-as"
	annotationMachineConfigPool = karpenterv1beta1.GroupName + "/machine-config-pool"
)

// DerivedName matches <base>-<stream>-<digest>.
var DerivedName = regexp.MustCompile(`^(.+)-((?:rhel|centos)-\d+)-[0-9a-f]{8}$`)

// shortened leaves room for the stream and the digest, since Karpenter puts a class's name in a label.
func shortened(baseName string) string {
	return strings.TrimRight(fmt.Sprintf("%.44s", baseName), ".-")
}

// DerivedStream returns the stream of a class, or "" unless it was derived from that base.
func DerivedStream(className, baseName string) string {
	match := DerivedName.FindStringSubmatch(className)
	if match == nil || match[1] != shortened(baseName) {
		return ""
	}
	return match[2]
}

// BaseOf returns the name of the class that we derived this one from, or "" if it is not ours.
func BaseOf(class *unstructured.Unstructured) string {
	if annotations := class.GetAnnotations(); annotations[annotationDerivedAs] == class.GetName() {
		return annotations[annotationDerivedFrom]
	}
	return ""
}

// IsEC2 says whether a pool names an EC2NodeClass itself.
func IsEC2(class karpenterv1beta1.NodeClassReference) bool {
	return class.Group == marks.EC2Group && class.Kind == marks.EC2Kind
}

// ClassOfNodePool returns the name of a NodePool's class.
func ClassOfNodePool(nodePool *karpv1.NodePool) string {
	return ptr.Deref(nodePool.Spec.Template.Spec.NodeClassRef, karpv1.NodeClassReference{}).Name
}

// ClassOfClaim returns the name of the class that a claim was launched from.
func ClassOfClaim(claim *karpv1.NodeClaim) string {
	return ptr.Deref(claim.Spec.NodeClassRef, karpv1.NodeClassReference{}).Name
}
