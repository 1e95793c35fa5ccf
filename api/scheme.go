// Package api registers ironpool's kinds with a scheme.
package api

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	karpenterv1 "github.com/ironpool-dev/ironpool/api/karpenter/v1"
	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/internal/kinds"
)

// AddToScheme registers every kind but OpenshiftEC2NodeClass, which karpenter/v1 has its own AddToScheme for.
//
// A scheme takes one Go type for a kind, and panics on a second. So add the types of a kind's owner,
// such as openshift/api's OSImageStream, before ours: this then leaves that kind alone.
func AddToScheme(scheme *runtime.Scheme) error {
	for _, kind := range kinds.All() {
		// Programs add HyperShift's types of that version after calling this, and must not panic.
		if kind.GroupVersion() == karpenterv1.SchemeGroupVersion || scheme.Recognizes(kind.GroupVersionKind) {
			continue
		}
		scheme.AddKnownTypes(kind.GroupVersion(), kind.New(), kind.NewList())
		metav1.AddToGroupVersion(scheme, kind.GroupVersion())
	}
	return karpenterv1beta1.AddToScheme(scheme)
}
