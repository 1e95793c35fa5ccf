package gitops

import (
	"cmp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ironpool-dev/ironpool/internal/sdk/convert"
)

const sourceGroup = "source.toolkit.fluxcd.io"

var (
	application    = schema.GroupKind{Group: "argoproj.io", Kind: "Application"}
	applicationSet = schema.GroupKind{Group: "argoproj.io", Kind: "ApplicationSet"}
	kustomization  = schema.GroupKind{Group: "kustomize.toolkit.fluxcd.io", Kind: "Kustomization"}
	helmRelease    = schema.GroupKind{Group: "helm.toolkit.fluxcd.io", Kind: "HelmRelease"}
)

// SyncerOf returns the product that the objects of a kind tell what to sync, or "".
func SyncerOf(kind schema.GroupKind) Product {
	switch {
	case kind == application || kind == applicationSet:
		return ArgoCD
	case kind == kustomization || kind == helmRelease || kind.Group == sourceGroup:
		return Flux
	default:
		return ""
	}
}

// Feeder names an object that has a say in what a tool makes of another. The namespace "" stands for any.
type Feeder struct {
	Kind            schema.GroupKind
	Namespace, Name string
}

// Anywhere returns the kind and the name alone.
func (f Feeder) Anywhere() Feeder { return Feeder{Kind: f.Kind, Name: f.Name} }

// FeedersOf returns what syncs or generates an object, and for one of Flux's own its sources and values.
func FeedersOf(object *unstructured.Unstructured) (feeders []Feeder, err error) {
	labels := object.GetLabels()
	for _, kind := range []schema.GroupKind{kustomization, helmRelease} {
		// Each of Flux's controllers sets labels of its own group.
		feeders = append(feeders, Feeder{kind, labels[kind.Group+"/namespace"], labels[kind.Group+"/name"]})
	}
	for _, tracker := range TrackersOf(object) {
		if tracker.Product != ArgoCD {
			continue
		}
		// An application outside Argo CD's own namespace has that and an underscore before its name.
		namespace, name, isOutside := strings.Cut(tracker.Name, "_")
		if !isOutside {
			namespace, name = "", tracker.Name
		}
		feeders = append(feeders, Feeder{application, namespace, name})
	}
	if owner := metav1.GetControllerOf(object); owner != nil && owner.Kind == applicationSet.Kind {
		feeders = append(feeders, Feeder{applicationSet, object.GetNamespace(), owner.Name})
	}
	references, err := referencesOf(object)
	for _, to := range references {
		kind := schema.GroupKind{Group: sourceGroup, Kind: to.Kind}
		if to.Kind == "ConfigMap" || to.Kind == "Secret" {
			kind.Group = ""
		}
		feeders = append(feeders, Feeder{kind, cmp.Or(to.Namespace, object.GetNamespace()), to.Name})
	}
	return slices.DeleteFunc(feeders, func(feeder Feeder) bool { return feeder.Name == "" }), err
}

type reference struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

// fluxSpec has the references of all Flux's kinds. Each kind has some of them.
type fluxSpec struct {
	SourceRef reference `json:"sourceRef"`
	ChartRef  reference `json:"chartRef"`
	Chart     struct {
		Spec struct {
			SourceRef reference `json:"sourceRef"`
		} `json:"spec"`
	} `json:"chart"`
	ValuesFrom []reference `json:"valuesFrom"`
	PostBuild  struct {
		SubstituteFrom []reference `json:"substituteFrom"`
	} `json:"postBuild"`
	Include []struct {
		Repository reference `json:"repository"`
	} `json:"include"`
}

func referencesOf(object *unstructured.Unstructured) ([]reference, error) {
	kind := object.GroupVersionKind().GroupKind()
	if SyncerOf(kind) != Flux {
		return nil, nil
	}
	content, _, err := unstructured.NestedMap(object.Object, "spec")
	if err != nil {
		return nil, err
	}
	if kind != helmRelease {
		delete(content, "chart") // That of a HelmChart is only a name.
	}
	spec, err := convert.To[fluxSpec](content)
	if err != nil {
		return nil, err
	}
	references := slices.Concat([]reference{spec.SourceRef, spec.ChartRef, spec.Chart.Spec.SourceRef}, spec.ValuesFrom, spec.PostBuild.SubstituteFrom)
	for _, included := range spec.Include {
		references = append(references, reference{Kind: "GitRepository", Name: included.Repository.Name})
	}
	return references, nil
}
