// Package gitops knows the labels and annotations of Argo CD, Flux and Helm.
package gitops

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

var tracking = regexp.MustCompile(
	`^(argocd\.argoproj\.io/(instance|tracking-id|installation-id)|(kustomize|helm)\.toolkit\.fluxcd\.io/(name|namespace|checksum)|` +
		`meta\.helm\.sh/.*|helm\.sh/chart|app\.kubernetes\.io/(instance|managed-by))$`,
)

// IsTracking says whether a key is one by which a tool knows an object as its own.
func IsTracking(key string) bool { return tracking.MatchString(key) }

// Product is a tool that keeps a cluster as some files say. The zero value is any other applier, such as kubectl.
type Product string

// The products.
const (
	ArgoCD Product = "Argo CD"
	Flux   Product = "Flux"
	Helm   Product = "Helm"
)

// The field managers of the products.
const (
	ArgoCDManager = "argocd-controller"
	FluxManager   = "kustomize-controller"
	HelmManager   = "helm"
)

// ProductOf goes by the name of a field manager. Flux's helm-controller is a Helm.
func ProductOf(manager string) Product {
	switch {
	case strings.Contains(manager, "argocd"):
		return ArgoCD
	case manager == FluxManager:
		return Flux
	case strings.Contains(manager, HelmManager):
		return Helm
	default:
		return ""
	}
}

// The annotations by which Helm knows an object's release.
const (
	HelmRelease          = "meta.helm.sh/release-name"
	HelmReleaseNamespace = "meta.helm.sh/release-namespace"
)

const fluxPrefix = "kustomize.toolkit.fluxcd.io/"

// Tracker is a release, an application or a Kustomization, which prunes what leaves its files.
type Tracker struct {
	Product         Product
	Namespace, Name string
}

func (t Tracker) String() string {
	unit := map[Product]string{ArgoCD: "application", Flux: "Kustomization", Helm: "release"}[t.Product]
	return fmt.Sprintf("the %s %s %q", t.Product, unit, t.Name)
}

// TrackersOf returns each that has marked an object as its own. One that has moved between tools has several.
func TrackersOf(object metav1.Object) (trackers []Tracker) {
	labels, annotations := object.GetLabels(), object.GetAnnotations()
	application, _, _ := strings.Cut(annotations["argocd.argoproj.io/tracking-id"], ":")
	application = cmp.Or(application, labels["argocd.argoproj.io/instance"])
	// Charts write this label too, so it is Argo CD's only where that has been at work.
	isArgos := slices.ContainsFunc(object.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool { return ProductOf(entry.Manager) == ArgoCD })
	if isArgos {
		application = cmp.Or(application, labels["app.kubernetes.io/instance"])
	}
	return slices.DeleteFunc([]Tracker{
		{Product: ArgoCD, Name: application},
		{Product: Flux, Namespace: labels[fluxPrefix+"namespace"], Name: labels[fluxPrefix+"name"]},
		{Product: Helm, Namespace: annotations[HelmReleaseNamespace], Name: annotations[HelmRelease]},
	}, func(tracker Tracker) bool { return tracker.Name == "" })
}
