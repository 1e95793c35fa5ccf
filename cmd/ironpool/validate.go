package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/internal/convert"
	"github.com/ironpool-dev/ironpool/internal/kinds"
	"github.com/ironpool-dev/ironpool/pkg/manifest"
	"github.com/ironpool-dev/ironpool/pkg/validation"
)

const (
	kindPool     = "OpenshiftNodePool"
	kindInstance = "BareMetalInstance"
)

var errNoneOfOurs = errors.New("found no " + kindPool + ", " + kindInstance + " or other object of ironpool's kinds")

func (a *app) validateCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "validate -f PATH",
		Short: "Check manifests as the API server would, with no cluster",
		Example: `  ironpool validate -f pools/
  ironpool validate -f pool.yaml -o yaml    # with the server's defaults`,
	}
	files, output := addFiles(command), addFormat(command, "")
	command.Args = needs(files)
	command.RunE = does(nil, func(context.Context, []string) error { return a.validate(*files, *output) })
	return command
}

func (a *app) validate(files []string, output format) error {
	documents, faults := a.read(files)
	var defaulted []*unstructured.Unstructured
	for _, document := range documents {
		if !isOurs(document.Object) {
			a.skip(document)
			continue
		}
		object, errs := a.check(document, document.Object)
		defaulted, faults = append(defaulted, object), append(faults, errs...)
		for _, fault := range checkParameters(document) {
			a.notice("warning: %s; the server takes it, but 'ironpool apply' does not", fault)
		}
	}
	switch {
	case len(faults) > 0:
		return inOrder(faults)
	case len(defaulted) == 0:
		return errNoneOfOurs
	case output != "":
		return a.printObjects(output, defaulted)
	}
	for _, object := range defaulted {
		a.result("%s valid", describe(object))
	}
	return nil
}

func (a *app) read(files []string) (documents []manifest.Document, faults manifest.Errors) {
	documents, err := manifest.ReadPaths(a.stdin, files...)
	errors.As(err, &faults) // its only kind of error
	return documents, faults
}

func (a *app) skip(document manifest.Document) {
	a.notice("%s:%d: skipping %s", document.File, document.Line, describe(document.Object))
}

// check validates object, whose fields are where document has them, and returns it with its defaults.
func (a *app) check(document manifest.Document, object *unstructured.Unstructured) (defaulted *unstructured.Unstructured, faults manifest.Errors) {
	defaulted, errs := validation.Create(object)
	for _, err := range errs {
		switch {
		case err.Field == "spec.externalHostID" && err.Type == field.ErrorTypeRequired:
			const advice = `'ironpool apply' fills it in; "" passes here, but forcing that with kubectl wipes an allocated host`
			faults = append(faults, document.ErrorAt(err.Field, fmt.Errorf("%s (%s)", err.ErrorBody(), advice)))
		case err.Field != "<nil>":
			faults = append(faults, document.ErrorAt(err.Field, errors.New(err.ErrorBody())))
		case len(errs) > 1 && (strings.Contains(err.Detail, " must validate ") || strings.HasPrefix(err.Detail, "Checked value ")):
			// A summary of an error that comes with its field.
		default: // about the whole object
			faults = append(faults, document.ErrorAt("", errors.New(err.Detail)))
		}
	}
	if len(faults) > 0 || defaulted.GetKind() != kindPool {
		return defaulted, faults
	}
	pool, err := convert.To[karpenterv1beta1.OpenshiftNodePool](defaulted)
	if err != nil {
		return nil, manifest.Errors{document.ErrorAt("", err)}
	}
	budgets := pool.Spec.Disruption.Budgets
	if !slices.ContainsFunc(budgets, func(budget karpenterv1beta1.Budget) bool { return budget.Schedule == "" }) {
		warning := "every budget has a schedule, so outside them Karpenter may disrupt all nodes at once"
		if len(budgets) == 0 {
			warning = "the list is empty, so Karpenter may disrupt all nodes at once"
		}
		a.notice("warning: %s", document.ErrorAt("spec.disruption.budgets", errors.New(warning)))
	}
	return defaulted, nil
}

// inOrder sorts by file and line, and drops what both the reader and the validator have said.
func inOrder(faults manifest.Errors) manifest.Errors {
	slices.SortStableFunc(faults, func(x, y *manifest.Error) int { return cmp.Or(strings.Compare(x.File, y.File), x.Line-y.Line) })
	return slices.CompactFunc(faults, func(x, y *manifest.Error) bool {
		return x.File == y.File && x.Line == y.Line && x.Field == "metadata" && y.Field == "metadata"
	})
}

func isOurs(object *unstructured.Unstructured) bool {
	_, known := kinds.Of(object.GroupVersionKind())
	return known
}

func describe(object *unstructured.Unstructured) string {
	name := cmp.Or(object.GetName(), object.GetGenerateName())
	if object.GetNamespace() == "" {
		return fmt.Sprintf("%s/%s", object.GetKind(), name)
	}
	return fmt.Sprintf("%s/%s/%s", object.GetKind(), object.GetNamespace(), name)
}
