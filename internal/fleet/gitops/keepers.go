package gitops

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Keeper is an entry of an annotation that keeps one product from deleting an object that has left its files.
type Keeper struct {
	Product           Product
	Annotation, Entry string
}

func (k Keeper) String() string { return k.Annotation + ": " + k.Entry }

// Keepers returns those of every product.
func Keepers() []Keeper {
	return []Keeper{
		{ArgoCD, syncOptions, "Prune=false"},
		{Flux, fluxPrefix + "prune", "disabled"},
		{Flux, fluxPrefix + "reconcile", "disabled"},
		{Flux, fluxPrefix + "ssa", "Ignore"},
		{Helm, "helm.sh/resource-policy", "keep"},
	}
}

// KeeperOf returns what keeps a product from deleting a stored object. Each reads only its own keepers, and in its own way.
func KeeperOf(product Product, stored metav1.Object) (keeper Keeper, isKept bool) {
	for _, keeper := range Keepers() {
		if keeper.Product == product && keeper.isOn(stored) {
			return keeper, true
		}
	}
	return Keeper{}, false
}

func (k Keeper) isOn(object metav1.Object) bool {
	switch k.Product {
	case ArgoCD:
		return hasSyncOption(object, k.Entry)
	case Flux:
		return hasFluxMark(object, k.Annotation, k.Entry)
	default:
		return object.GetAnnotations()[k.Annotation] == k.Entry
	}
}

// RemoveFrom returns an annotation's value without the keeper's entry, however that is spelt, and whether it had it.
func (k Keeper) RemoveFrom(value string) (rest string, had bool) {
	entries := strings.Split(value, ",")
	others := slices.DeleteFunc(slices.Clone(entries), func(entry string) bool { return strings.EqualFold(strings.TrimSpace(entry), k.Entry) })
	return strings.TrimSpace(strings.Join(others, ",")), len(others) < len(entries)
}
