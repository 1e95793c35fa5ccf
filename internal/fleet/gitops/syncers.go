package gitops

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

var application = schema.GroupKind{Group: "argoproj.io", Kind: "Application"}

// IsSyncer says whether an object of a kind tells Argo CD or Flux what to sync.
func IsSyncer(kind schema.GroupKind) bool {
	return slices.Contains([]schema.GroupKind{
		application, {Group: "kustomize.toolkit.fluxcd.io", Kind: "Kustomization"}, {Group: "helm.toolkit.fluxcd.io", Kind: "HelmRelease"},
	}, kind)
}

// Syncs says whether such an object has marked a stored one as its own. The namespace "" stands for any.
func Syncs(kind schema.GroupKind, namespace, name string, stored metav1.Object) bool {
	if kind != application {
		labels := stored.GetLabels() // Each of Flux's controllers sets labels of its own group.
		return labels[kind.Group+"/name"] == name && (namespace == "" || labels[kind.Group+"/namespace"] == namespace)
	}
	return slices.ContainsFunc(TrackersOf(stored), func(tracker Tracker) bool {
		// An application outside Argo CD's own namespace has that and an underscore before its name.
		return tracker.Product == ArgoCD && (tracker.Name == name || strings.HasSuffix(tracker.Name, "_"+name))
	})
}
