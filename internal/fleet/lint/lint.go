// Package lint checks manifests with no cluster: as the API server would, and for what Karpenter or a hub
// would accept and then not run as meant. Each finding names the entry at fault and its line.
package lint

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ironpool-dev/ironpool/internal/fleet/input"
	"github.com/ironpool-dev/ironpool/internal/kinds"
	"github.com/ironpool-dev/ironpool/internal/server/offline"
	"github.com/ironpool-dev/ironpool/pkg/manifest"
)

// Options tune a Check. The zero value works.
type Options struct {
	// CRDs are a cluster's own. Objects of the kinds that they define are checked against them too,
	// and so is the NodePool that each pool renders into. For a kind that belongs to another project
	// they have the last word, so a field or a value that only they know passes.
	CRDs []*apiextensionsv1.CustomResourceDefinition
	// MayBeStored forgives what the server refuses only of a new object: a pool's name over 63 characters.
	MayBeStored bool
	// HasOverlays lets two kustomizations have the same object, as those of two clusters do.
	HasOverlays bool
}

// Report is the verdict on some documents.
type Report struct {
	Errors, Warnings manifest.Errors
	// Objects are the checked ones, with the server's defaults if they are NodePools or of ironpool's kinds.
	Objects []*unstructured.Unstructured
	// Skipped are of kinds that nothing here defines.
	Skipped []manifest.Document
}

// Check fails only if ctx ends, or Options.CRDs cannot be used. It does not change the documents.
func Check(ctx context.Context, documents []manifest.Document, options Options) (report Report, err error) {
	cluster, err := newCluster(ctx, withKarpenters(options.CRDs, documents))
	if err != nil {
		return Report{}, err
	}
	defer cluster.fake.Close()
	seen := map[identity]manifest.Document{}
	for _, document := range documents {
		if err := ctx.Err(); err != nil {
			return Report{}, err
		}
		report.checkVerb(document)
		id := identityOf(document.Object)
		if options.HasOverlays {
			id.build = input.BuildOf(document)
		}
		if first, twice := seen[id]; twice && id.name != "" {
			report.fail(document, "metadata.name", fmt.Errorf("%s/%s is also at %s:%d", id.kind.Kind, id.name, first.File, first.Line))
		}
		seen[id] = document
		if !input.IsOurs(document.Object) && !cluster.defines(document.Object.GroupVersionKind()) {
			report.Skipped = append(report.Skipped, document)
			continue
		}
		own, defaulted := checkOne(ctx, cluster, document, options)
		report.Errors, report.Warnings = append(report.Errors, own.Errors...), append(report.Warnings, own.Warnings...)
		report.Objects = append(report.Objects, defaulted)
	}
	return report, nil
}

// checkOne returns the findings on a document, and its object with the server's defaults.
func checkOne(ctx context.Context, cluster *cluster, document manifest.Document, options Options) (own Report, object *unstructured.Unstructured) {
	if input.IsNodePool(document.Object) {
		if object, own.Errors = cluster.try(ctx, document, document.Object, ""); len(own.Errors) == 0 {
			own.checkNodePool(document, object)
		}
		return own, object
	}
	object = document.Object
	kind, isOurs := kinds.Of(object.GroupVersionKind())
	if isOurs {
		object = own.checkOurs(document, options)
	}
	if len(own.Errors) == 0 || (!kind.Owned && cluster.defines(kind.GroupVersionKind)) {
		own.Errors = inOurWords(cluster.check(ctx, document, object), own.Errors)
	}
	return own, object
}

// inOurWords returns the faults that a cluster's CRD has found. Where ours has found the same, its words say more.
func inOurWords(theirs, ours manifest.Errors) manifest.Errors {
	byField := map[string]*manifest.Error{}
	for _, fault := range ours {
		byField[fault.Field] = fault
	}
	for i, fault := range theirs {
		theirs[i] = cmp.Or(byField[fault.Field], fault)
	}
	return slices.Compact(theirs)
}

type identity struct {
	kind            schema.GroupKind
	namespace, name string
	build           string
}

func identityOf(object *unstructured.Unstructured) identity {
	id := identity{kind: object.GroupVersionKind().GroupKind(), namespace: cmp.Or(object.GetNamespace(), metav1.NamespaceDefault), name: object.GetName()}
	if kind, ours := kinds.Of(object.GroupVersionKind()); ours && !kind.Namespaced {
		id.namespace = ""
	}
	return id
}

func (r *Report) fail(document manifest.Document, at string, err error) {
	r.Errors = append(r.Errors, document.ErrorAt(at, err))
}

func (r *Report) warn(document manifest.Document, at, format string, args ...any) {
	r.Warnings = append(r.Warnings, document.ErrorAt(at, fmt.Errorf(format, args...)))
}

// checkOurs returns the object with its defaults.
func (r *Report) checkOurs(document manifest.Document, options Options) *unstructured.Unstructured {
	sent := document.Object.DeepCopy()
	isPool, isInstance := sent.GetKind() == kinds.OpenshiftNodePool, sent.GetKind() == kinds.BareMetalInstance
	if isInstance {
		r.completeInstance(document, sent)
	}
	if isPool && options.MayBeStored && len(sent.GetName()) > content.LabelValueMaxLength {
		r.warn(document, "metadata.name", "over 63 characters, so the server refuses a new pool")
		sent.SetName("stored")
	}
	if kept := cutAtFloodOfErrors(sent); kept > 0 {
		r.warn(document, "spec", "it has so many errors that only the first %d entries of its long lists were checked", kept)
	}
	defaulted, errs := offline.Create(sent)
	if len(errs) > 0 {
		r.Errors = append(r.Errors, explain(document, sent, errs)...)
		return document.Object
	}
	switch sent.GetKind() {
	case kinds.OpenshiftNodePool:
		r.checkPool(document, defaulted)
	case kinds.BareMetalInstance:
		r.checkInstance(document, defaulted)
	case kinds.BareMetalPool:
		r.checkHostPool(document, defaulted)
	case kinds.Order:
		r.checkOrder(document, defaulted)
	}
	if _, written := valueAt(document.Object, "spec.externalHostID"); isInstance && !written {
		unstructured.RemoveNestedField(defaulted.Object, "spec", "externalHostID") // whoever applied that by force would wipe the host
	}
	return defaulted
}
