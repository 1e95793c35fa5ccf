// Package gitops knows the labels and annotations of Argo CD, Flux and Helm.
package gitops

import (
	"regexp"
	"slices"
	"strings"
)

var tracking = regexp.MustCompile(
	`^(argocd\.argoproj\.io/(instance|tracking-id|installation-id)|(kustomize|helm)\.toolkit\.fluxcd\.io/(name|namespace|checksum)|` +
		`meta\.helm\.sh/.*|helm\.sh/chart|app\.kubernetes\.io/(instance|managed-by))$`,
)

// IsTracking says whether a key is one by which a tool knows an object as its own.
func IsTracking(key string) bool { return tracking.MatchString(key) }

// Keeper is an entry of an annotation that keeps one tool from deleting an object that has left its files.
type Keeper struct {
	Annotation, Entry string
	// Tool is part of the names of that tool's field managers.
	Tool string
}

// Keepers returns those of every tool. Argo CD's annotation is a list, with commas between its entries.
func Keepers() []Keeper {
	return []Keeper{
		{Annotation: "argocd.argoproj.io/sync-options", Entry: "Prune=false", Tool: "argocd"},
		{Annotation: "kustomize.toolkit.fluxcd.io/prune", Entry: "disabled", Tool: "kustomize-controller"},
		{Annotation: "helm.sh/resource-policy", Entry: "keep", Tool: "helm"},
	}
}

// RemoveFrom returns an annotation's value without the keeper's entry, and whether it had that.
func (k Keeper) RemoveFrom(value string) (rest string, had bool) {
	entries := strings.Split(value, ",")
	others := slices.DeleteFunc(slices.Clone(entries), func(entry string) bool { return strings.EqualFold(strings.TrimSpace(entry), k.Entry) })
	return strings.TrimSpace(strings.Join(others, ",")), len(others) < len(entries)
}
