package plan

import (
	"context"
	"fmt"
	"math"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"

	"github.com/ironpool-dev/ironpool/internal/fleet/crddiff"
	"github.com/ironpool-dev/ironpool/internal/fleet/input"
	"github.com/ironpool-dev/ironpool/internal/fleet/lint"
	"github.com/ironpool-dev/ironpool/internal/kinds"
	"github.com/ironpool-dev/ironpool/pkg/manifest"
)

// admitted is the input, sorted by what is to be done with it.
type admitted struct {
	// objects are fit to apply.
	objects []*unstructured.Unstructured
	// faulty are those that faults are about, and skipped those of other kinds that are left out.
	faulty, skipped []*unstructured.Unstructured
	faults          manifest.Errors
}

func admit(ctx context.Context, config *rest.Config, options Options) (result admitted, err error) {
	source := options.source()
	documents, faults, err := source.Read(ctx)
	if err != nil {
		return admitted{}, err
	}
	var taken []manifest.Document
	for _, document := range documents {
		isOurs := input.IsOurs(document.Object)
		if !isOurs && options.OtherKinds == SkipOtherKinds {
			source.Notice.Skip(document)
			result.skipped = append(result.skipped, document.Object)
			continue
		}
		taken = append(taken, document)
		if isOurs || options.OtherKinds == ApplyOtherKinds {
			faults = append(faults, options.namespace().Locate(document)...)
			continue
		}
		faults = append(faults, document.ErrorAt("kind", fmt.Errorf("ironpool does not apply %s: use kubectl, or --other-kinds", document.Object.GetKind())))
	}

	report, err := check(ctx, config, taken, source.Notice)
	if err != nil {
		return admitted{}, err
	}
	for _, warning := range report.Warnings {
		if warning.Field == "spec.templateParameters" {
			faults = append(faults, warning)
		} else if warning.Field != "spec.externalHostID" { // An apply of ours keeps the allocation.
			source.Notice.Warn(warning)
		}
	}
	result.faults = input.InOrder(append(faults, report.Errors...))
	result.objects, result.faulty = splitByFaults(taken, result.faults)
	slices.SortStableFunc(result.objects, func(x, y *unstructured.Unstructured) int { return rank(x) - rank(y) })
	return result, nil
}

// rank gives the order of an apply. A pool needs its class and its ConfigMaps, and those their namespace or CRD.
func rank(object *unstructured.Unstructured) int {
	switch kind := keyOf(object).kind; {
	case kind == namespaceKind || kind == definitionKind:
		return 0
	case !input.IsOurs(object):
		return 1
	default:
		return 2
	}
}

// check judges documents by this build's schemas. If those refuse an object of another project's kind,
// the cluster may be newer than this build, so its CRDs have the last word.
func check(ctx context.Context, config *rest.Config, documents []manifest.Document, notice input.Notice) (lint.Report, error) {
	options := lint.Options{MayBeStored: true}
	report, err := lint.Check(ctx, documents, options)
	if err != nil || len(report.Errors) == 0 {
		return report, err
	}
	foreign := slices.DeleteFunc(kinds.All(), func(kind kinds.Kind) bool {
		return kind.Owned || !slices.ContainsFunc(documents, func(document manifest.Document) bool {
			return document.Object.GroupVersionKind() == kind.GroupVersionKind
		})
	})
	if len(foreign) == 0 {
		return report, nil
	}
	if options.CRDs, err = crddiff.OnCluster(ctx, config, foreign); err != nil {
		notice.Say("note: the cluster may know fields that this build does not, but its CRDs cannot be read: %s", err)
		return report, nil
	}
	return lint.Check(ctx, documents, options)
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

// readBase reads the old files in the way that the new ones are given.
func readBase(ctx context.Context, options Options) (objects []*unstructured.Unstructured, err error) {
	source := options.source()
	source.Files, source.Kustomizations, source.Objects = nil, nil, nil
	for _, path := range options.Base {
		if len(options.Kustomizations) > 0 && input.IsKustomization(path) {
			source.Kustomizations = append(source.Kustomizations, path)
		} else {
			source.Files = append(source.Files, path)
		}
	}
	documents, faults, err := source.Read(ctx)
	if err != nil {
		return nil, err
	}
	for _, document := range documents {
		objects, faults = append(objects, document.Object), append(faults, options.namespace().Place(document)...)
	}
	if len(faults) > 0 {
		source.Notice.Say("--base cannot be read, so what has left the files is not known:")
		return nil, faults
	}
	return objects, nil
}
