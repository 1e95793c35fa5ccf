package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/ironpool-dev/ironpool/internal/fleet/lint"
	"github.com/ironpool-dev/ironpool/internal/kinds"
	"github.com/ironpool-dev/ironpool/pkg/manifest"
)

// otherKinds is what apply and plan do with an object that is not of ironpool's kinds.
type otherKinds string

func addOtherKinds(command *cobra.Command) *otherKinds {
	others := otherKinds("refuse")
	command.Flags().Var(&others, "other-kinds", "what to do with objects of other kinds: refuse, skip or apply")
	return &others
}

func (o *otherKinds) String() string { return string(*o) }
func (o *otherKinds) Type() string   { return "action" }

func (o *otherKinds) Set(value string) error {
	if !slices.Contains([]string{"refuse", "skip", "apply"}, value) {
		return errors.New("use refuse, skip or apply")
	}
	*o = otherKinds(value)
	return nil
}

// admitted is the input of apply and plan, sorted by what is to be done with it.
type admitted struct {
	// objects are fit to apply.
	objects []*unstructured.Unstructured
	// faulty are those that faults are about, and skipped those of other kinds that are left out.
	faulty, skipped []*unstructured.Unstructured
	faults          manifest.Errors
}

func (a *app) admit(ctx context.Context, in *input, others otherKinds) (result admitted, err error) {
	in.linted = true
	documents, faults, err := a.read(ctx, in)
	if err != nil {
		return admitted{}, err
	}
	var taken []manifest.Document
	for _, document := range documents {
		if !isOurs(document.Object) && others == "skip" {
			a.skip(document)
			result.skipped = append(result.skipped, document.Object)
			continue
		}
		taken, faults = append(taken, document), append(faults, a.prepare(document, others)...)
	}
	report, err := a.lint(ctx, taken)
	if err != nil {
		return admitted{}, err
	}
	for _, warning := range report.Warnings {
		if warning.Field == "spec.templateParameters" {
			faults = append(faults, warning)
		} else if warning.Field != "spec.externalHostID" { // which is safe here
			a.warn(manifest.Errors{warning})
		}
	}
	result.faults = inOrder(append(faults, report.Errors...))
	result.objects, result.faulty = splitByFaults(taken, result.faults)

	// A pool needs its class and its ConfigMaps, and those their namespace.
	rank := func(object *unstructured.Unstructured) int {
		if object.GetKind() == "Namespace" || object.GetKind() == "CustomResourceDefinition" {
			return 0
		} else if !isOurs(object) {
			return 1
		}
		return 2
	}
	slices.SortStableFunc(result.objects, func(x, y *unstructured.Unstructured) int { return rank(x) - rank(y) })
	return result, nil
}

func (r admitted) isEmpty() bool { return len(r.objects)+len(r.faults) == 0 }

// lint judges documents by this build's schemas. If those refuse an object of another project's kind,
// the cluster may be newer than this build, so its CRDs have the last word.
func (a *app) lint(ctx context.Context, documents []manifest.Document) (lint.Report, error) {
	options := lint.Options{MayBeStored: true}
	report, err := lint.Check(ctx, documents, options)
	if err != nil || len(report.Errors) == 0 {
		return report, err
	}
	var foreign []kinds.Kind
	for _, kind := range kinds.All() {
		isOfKind := func(document manifest.Document) bool {
			return document.Object.GroupVersionKind() == kind.GroupVersionKind
		}
		if !kind.Owned && slices.ContainsFunc(documents, isOfKind) {
			foreign = append(foreign, kind)
		}
	}
	if len(foreign) == 0 {
		return report, nil
	}
	if options.CRDs, err = a.clusterCRDs(ctx, foreign); err != nil {
		a.notice("note: the cluster may know fields that this build does not, but its CRDs cannot be read: %s", err)
		return report, nil
	}
	return lint.Check(ctx, documents, options)
}

// prepare gives an object its namespace.
func (a *app) prepare(document manifest.Document, others otherKinds) (faults manifest.Errors) {
	object := document.Object
	kind, ours := kinds.Of(object.GroupVersionKind())
	if !ours && others != "apply" {
		return manifest.Errors{
			document.ErrorAt("kind", fmt.Errorf("ironpool does not apply %s: use kubectl, or --other-kinds", object.GetKind())),
		}
	}
	if ours && !kind.Namespaced {
		object.SetNamespace("")
	} else if err := a.placeInNamespace(object); err != nil {
		faults = append(faults, document.ErrorAt("metadata.namespace", err))
	}
	if object.GetName() == "" {
		faults = append(faults, document.ErrorAt("metadata.name", errors.New("apply needs a name")))
	}
	return faults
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

func (a *app) placeInNamespace(object *unstructured.Unstructured) error {
	namespace, fromFlag, err := a.cluster.ToRawKubeConfigLoader().Namespace()
	switch {
	case object.GetNamespace() != "" && (!fromFlag || object.GetNamespace() == namespace):
		return nil
	case err != nil:
		return fmt.Errorf("is unset, and the kubeconfig gives none: %w", err)
	case object.GetNamespace() != "":
		return fmt.Errorf("is %q, but --namespace is %q", object.GetNamespace(), namespace)
	}
	object.SetNamespace(namespace)
	return nil
}
