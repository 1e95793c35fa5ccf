package gitops

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

var application = schema.GroupKind{Group: "argoproj.io", Kind: "Application"}

// IsSyncer says whether an object of a kind tells Argo CD or Flux what to sync.
func IsSyncer(kind schema.GroupKind) bool {
	return slices.Contains([]schema.GroupKind{
		application, {Group: "kustomize.toolkit.fluxcd.io", Kind: "Kustomization"}, {Group: "helm.toolkit.fluxcd.io", Kind: "HelmRelease"},
	}, kind)
}

// Syncs says whether such an object has marked a stored one as its own. It goes by name alone, since the syncer's file may have no namespace.
func Syncs(syncer *unstructured.Unstructured, stored metav1.Object) bool {
	kind := syncer.GroupVersionKind().GroupKind()
	if kind != application {
		return stored.GetLabels()[kind.Group+"/name"] == syncer.GetName() // Each of Flux's controllers sets a label of its own group.
	}
	return slices.ContainsFunc(TrackersOf(stored), func(tracker Tracker) bool {
		// An application outside Argo CD's own namespace has that and an underscore before its name.
		return tracker.Product == ArgoCD && (tracker.Name == syncer.GetName() || strings.HasSuffix(tracker.Name, "_"+syncer.GetName()))
	})
}
