package gitops

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	syncOptions = "argocd.argoproj.io/sync-options"
	argoHook    = "argocd.argoproj.io/hook"
	helmHook    = "helm.sh/hook"
)

// Verb is what a sync does to an object that exists. An object may choose another than its tool's usual patch.
type Verb int

// The verbs, from the mildest to the worst.
const (
	Patch Verb = iota
	// Skip leaves the object as it is.
	Skip
	// RecreateIfRefused deletes and creates it if the server finds the patch invalid.
	RecreateIfRefused
	// Replace sends a PUT, which drops the fields of other managers too.
	Replace
	// Recreate deletes and creates it in each sync, which any change of the application's files sets off.
	Recreate
	// RunAsHook deletes and creates it in each sync or upgrade, also if no file has changed.
	RunAsHook
)

// Choice is a Verb, and the annotation that asks for it.
type Choice struct {
	Verb  Verb
	Cause string
}

// ChoiceOf says how a product syncs a file over a stored object. For the zero Product it gives the worst that any would do.
// With no stored object, pass the file twice.
func ChoiceOf(product Product, file, stored metav1.Object) Choice {
	choices := map[Product]Choice{ArgoCD: byArgoCD(file, stored), Flux: byFlux(file, stored), Helm: byHelm(file, stored)}
	if product != "" {
		return choices[product]
	}
	worst := Choice{}
	for _, each := range []Product{Helm, ArgoCD, Flux} {
		if choice := choices[each]; choice.Verb > worst.Verb && choice.Verb != Skip {
			worst = choice
		}
	}
	return worst
}

func byArgoCD(file, stored metav1.Object) Choice {
	has := func(option string) bool { return hasSyncOption(file, option) || hasSyncOption(stored, option) }
	switch hook := file.GetAnnotations()[argoHook]; {
	case hook == "Skip":
		return Choice{Skip, argoHook}
	case hook != "":
		return Choice{RunAsHook, argoHook}
	case file.GetAnnotations()[helmHook] != "":
		return Choice{RunAsHook, helmHook}
	case has("Replace=true") && has("Force=true"):
		return Choice{Recreate, syncOptions}
	case has("Replace=true"):
		return Choice{Replace, syncOptions}
	case has("Force=true"):
		return Choice{RecreateIfRefused, syncOptions}
	default:
		return Choice{}
	}
}

func byFlux(file, stored metav1.Object) Choice {
	has := func(key, value string) bool {
		return hasFluxMark(file, fluxPrefix+key, value) || hasFluxMark(stored, fluxPrefix+key, value)
	}
	switch {
	case has("reconcile", "disabled"):
		return Choice{Skip, fluxPrefix + "reconcile"}
	case has("ssa", "Ignore") || hasFluxMark(file, fluxPrefix+"ssa", "IfNotPresent"):
		return Choice{Skip, fluxPrefix + "ssa"}
	case has("force", "enabled"):
		return Choice{RecreateIfRefused, fluxPrefix + "force"}
	default:
		return Choice{}
	}
}

// byHelm spares only a hook that no upgrade runs, and that was a hook before. An object that becomes one leaves the release, and is deleted.
func byHelm(file, stored metav1.Object) Choice {
	switch hook := file.GetAnnotations()[helmHook]; {
	case hook == "":
		return Choice{}
	case !strings.Contains(hook, "upgrade") && stored.GetAnnotations()[helmHook] != "":
		return Choice{Skip, helmHook}
	default:
		return Choice{RunAsHook, helmHook}
	}
}

// AsksForServerSide says whether an object chooses how Argo CD patches it, and if so which way. The file has the first word.
func AsksForServerSide(file, stored metav1.Object) (isServerSide, asks bool) {
	for _, object := range []metav1.Object{file, stored} {
		if yes, no := hasSyncOption(object, "ServerSideApply=true"), hasSyncOption(object, "ServerSideApply=false"); yes || no {
			return !no, true
		}
	}
	return false, false
}

// KeepsEditsByHand says whether Flux is to leave the fields that kubectl has set.
func KeepsEditsByHand(file metav1.Object) bool { return hasFluxMark(file, fluxPrefix+"ssa", "Merge") }

func hasSyncOption(object metav1.Object, option string) bool {
	return slices.ContainsFunc(strings.Split(object.GetAnnotations()[syncOptions], ","), func(entry string) bool { return strings.TrimSpace(entry) == option })
}

func hasFluxMark(object metav1.Object, key, value string) bool {
	return strings.EqualFold(object.GetAnnotations()[key], value) || strings.EqualFold(object.GetLabels()[key], value)
}
