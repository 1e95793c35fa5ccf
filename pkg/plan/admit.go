package plan

import (
	"context"
	"errors"
	"math"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/rest"

	"github.com/ironpool-dev/ironpool/internal/fleet/crddiff"
	"github.com/ironpool-dev/ironpool/internal/fleet/decision"
	"github.com/ironpool-dev/ironpool/internal/fleet/input"
	"github.com/ironpool-dev/ironpool/internal/fleet/lint"
	"github.com/ironpool-dev/ironpool/internal/kinds"
	"github.com/ironpool-dev/ironpool/pkg/manifest"
)

// admitted is the input, read and checked.
type admitted struct {
	// objects are fit to apply, and faulty are those that faults are about.
	objects, faulty []*unstructured.Unstructured
	faults          manifest.Errors
	// defaulted has the objects of the kinds that this build knows, with the server's defaults.
	defaulted []*unstructured.Unstructured
	base      input.Base
	// formers has the objects of the base, by name.
	formers map[string][]*unstructured.Unstructured
	// assumed has the objects of the input and of the base that have their namespace from neither their file nor the user.
	assumed sets.Set[objectKey]
}

func admit(ctx context.Context, config *rest.Config, options Options) (in admitted, err error) {
	in.assumed = sets.New[objectKey]()
	source := options.source()
	documents, faults, err := source.Read(ctx)
	if err != nil {
		return admitted{}, err
	}
	if !options.ByIronpool {
		if err := in.readBase(ctx, documents, options); err != nil {
			return admitted{}, err
		}
		faults = slices.DeleteFunc(faults, in.base.Explains)
		// A hook may have only a generateName.
		documents = slices.DeleteFunc(documents, func(document manifest.Document) bool {
			return document.Object.GetName() == "" && isBystander(document.Object)
		})
	}
	if len(documents)+len(faults)+len(in.base.Documents) == 0 {
		return admitted{}, errors.New("the input has no object")
	}
	input.DropNulls(documents)
	for _, document := range documents {
		faults = append(faults, in.place(document, options, options.namespace().Locate)...)
	}

	report, err := check(ctx, config, documents, options)
	if err != nil {
		return admitted{}, err
	}
	for _, warning := range report.Warnings {
		if warning.Field == "spec.templateParameters" {
			faults = append(faults, warning)
		} else if warning.Field != "spec.externalHostID" { // The plan itself says whether the allocation stays.
			source.Notice.Warn(warning)
		}
	}
	in.faults, in.defaulted = input.InOrder(append(faults, report.Errors...)), report.Objects
	in.objects, in.faulty = splitByFaults(documents, in.faults)
	slices.SortStableFunc(in.objects, func(x, y *unstructured.Unstructured) int { return rank(x) - rank(y) })
	return in, nil
}

func (in *admitted) readBase(ctx context.Context, now []manifest.Document, options Options) (err error) {
	if in.base, err = options.source().ReadBase(ctx, options.Base, now); err != nil {
		return err
	}
	input.DropNulls(in.base.Documents)
	in.formers = map[string][]*unstructured.Unstructured{}
	for _, document := range in.base.Documents {
		// An object of another namespace is a fault only of the files as they are now.
		_ = in.place(document, options, options.namespace().Place)
		name := document.Object.GetName()
		in.formers[name] = append(in.formers[name], document.Object)
	}
	return nil
}

// place notes whether the namespace that a document is given is only assumed.
func (in *admitted) place(document manifest.Document, options Options, give func(manifest.Document) manifest.Errors) manifest.Errors {
	isAssumed := document.Object.GetNamespace() == "" && !options.OnlyNamespace && !options.ByIronpool
	faults := give(document)
	if isAssumed && document.Object.GetNamespace() != "" {
		in.assumed.Insert(keyOf(document.Object))
	}
	return faults
}

// newSteps returns one for each object, the sound ones first.
func (in admitted) newSteps() (steps []*step) {
	for _, object := range slices.Concat(in.objects, in.faulty) {
		s := &step{Entry: newEntry(object), file: object}
		for _, former := range in.formers[object.GetName()] {
			if keyOf(former) == keyOf(object) {
				s.former, s.isAsInBase = former, reflect.DeepEqual(former, object)
			}
		}
		steps = append(steps, s)
	}
	return steps
}

// mayHideObjects says that a file or a kustomization cannot be read. That fails the plan, and its objects have not left.
func (in admitted) mayHideObjects() bool {
	return slices.ContainsFunc(in.faults, func(fault *manifest.Error) bool { return fault.Field == "" })
}

// left returns the objects of the base that the input lacks.
func (in admitted) left() (objects []*unstructured.Unstructured) {
	if in.mayHideObjects() {
		return nil
	}
	remaining := sets.New[objectKey]()
	for _, object := range slices.Concat(in.objects, in.faulty) {
		remaining.Insert(keyOf(object))
	}
	for _, document := range in.base.Documents {
		if key := keyOf(document.Object); !remaining.Has(key) && key.name != "" {
			objects = append(objects, document.Object)
			remaining.Insert(key)
		}
	}
	return objects
}

// rank gives the order of an apply. A pool needs its class and its ConfigMaps, and those their namespace or CRD.
func rank(object *unstructured.Unstructured) int {
	switch kind := keyOf(object).kind; {
	case kind == namespaceKind || kind == definitionKind:
		return 0
	case !input.IsOurs(object) && kind != nodePoolKind:
		return 1
	default:
		return 2
	}
}

// check judges documents by this build's schemas. If those refuse an object of another project's kind,
// the cluster may be newer than this build, so its CRDs have the last word.
func check(ctx context.Context, config *rest.Config, documents []manifest.Document, options Options) (lint.Report, error) {
	linting := lint.Options{MayBeStored: true}
	report, err := lint.Check(ctx, documents, linting)
	if err != nil || len(report.Errors) == 0 || options.Offline {
		return report, err
	}
	foreign := sets.New[schema.GroupResource]()
	for _, document := range documents {
		if kind, isOurs := kinds.Of(document.Object.GroupVersionKind()); isOurs && !kind.Owned {
			foreign.Insert(kind.Resource().GroupResource())
		} else if input.IsNodePool(document.Object) {
			foreign.Insert(decision.NodePools.GroupResource())
		}
	}
	if foreign.Len() == 0 {
		return report, nil
	}
	if linting.CRDs, err = crddiff.OnCluster(ctx, config, foreign.UnsortedList()...); err != nil {
		input.Notice(options.Notice).Say("note: the cluster may know fields that this build does not, but its CRDs cannot be read: %s", err)
		return report, nil
	}
	return lint.Check(ctx, documents, linting)
}

// splitByFaults tells the objects that have a fault from the rest. A fault belongs to the document whose lines include its own.
func splitByFaults(documents []manifest.Document, faults manifest.Errors) (sound, unsound []*unstructured.Unstructured) {
	lines := map[string][]int{}
	for _, fault := range faults {
		lines[fault.File] = append(lines[fault.File], fault.Line)
	}
	for i, document := range documents {
		end := math.MaxInt
		if i+1 < len(documents) && documents[i+1].File == document.File {
			end = documents[i+1].Line
		}
		faulty := lines[document.File]
		if next, _ := slices.BinarySearch(faulty, document.Line); next == len(faulty) || faulty[next] >= end {
			sound = append(sound, document.Object)
		} else {
			unsound = append(unsound, document.Object)
		}
	}
	return sound, unsound
}
