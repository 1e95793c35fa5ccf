// Package api registers ironpool's three API groups with a scheme.
package api

import (
	"k8s.io/apimachinery/pkg/runtime"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	machineconfigurationv1 "github.com/ironpool-dev/ironpool/api/machineconfiguration/v1"
	osacv1alpha1 "github.com/ironpool-dev/ironpool/api/osac/v1alpha1"
)

// AddToScheme registers OpenshiftNodePool, BareMetalInstance and OSImageStream.
func AddToScheme(scheme *runtime.Scheme) error {
	builder := runtime.NewSchemeBuilder(
		karpenterv1beta1.AddToScheme,
		osacv1alpha1.AddToScheme,
		machineconfigurationv1.AddToScheme,
	)
	return builder.AddToScheme(scheme)
}
