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

	"github.com/ironpool-dev/ironpool/internal/fleet/lint"
	"github.com/ironpool-dev/ironpool/internal/kinds"
	"github.com/ironpool-dev/ironpool/pkg/manifest"
)

var errNoneOfOurs = errors.New("found no " + kinds.OpenshiftNodePool + ", " + kinds.BareMetalInstance + " or other object of ironpool's kinds; " +
	"'ironpool import' makes pools of Karpenter's NodePools")

type validateFlags struct {
	in             *input
	output, report *format
	crdPaths       []string
	strict         bool
}

func (a *app) validateCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "validate -f PATH",
		Short: "Check manifests as the API server and Karpenter would, with no cluster",
		Example: `  ironpool validate -f pools/ --strict
  ironpool validate -f pool.yaml -o yaml    # with the server's defaults
  ironpool validate -k overlays/prod --crds crds.yaml --report json`,
	}
	f := &validateFlags{in: addInput(command), output: addFormat(command, ""), report: new(format)}
	command.Flags().Var(f.report, "report", "print the findings as json or yaml")
	command.Flags().StringArrayVar(&f.crdPaths, "crds", nil,
		"a file or folder with a cluster's own CRDs, to check against too; may be repeated")
	command.Flags().BoolVar(&f.strict, "strict", false, "fail on a warning")
	command.MarkFlagsMutuallyExclusive("report", "output")
	command.Args = f.in.required
	command.RunE = withinTimeout(addTimeout(command, 0), func(ctx context.Context, _ []string) error { return a.validate(ctx, f) })
	return command
}

func (a *app) validate(ctx context.Context, f *validateFlags) error {
	definitions, err := manifest.Reader{}.CRDs(f.crdPaths...)
	if err != nil {
		return err
	}
	f.in.linted = true
	documents, faults, err := a.read(ctx, f.in)
	if err != nil {
		return err
	}
	report, err := lint.Check(ctx, documents, lint.Options{CRDs: definitions})
	if err != nil {
		return err
	}
	for _, document := range report.Skipped {
		a.skip(document)
	}
	a.warn(report.Warnings)
	faults = inOrder(append(faults, report.Errors...))
	if *f.report != "" {
		if err := a.print(*f.report, append(findings("error", faults), findings("warning", report.Warnings)...)); err != nil {
			return err
		}
	}
	switch {
	case len(faults) > 0:
		return faults
	case len(report.Objects) == 0:
		return errNoneOfOurs
	case f.strict && len(report.Warnings) > 0:
		return errors.New("--strict takes no warning")
	case *f.output != "":
		return a.printObjects(*f.output, report.Objects)
	case *f.report == "":
		for _, object := range report.Objects {
			a.result("%s valid", describe(object))
		}
	}
	return nil
}

// finding is one entry of --report.
type finding struct {
	Severity string `json:"severity"`
	File     string `json:"file"`
	Line     int    `json:"line,omitempty"`
	Field    string `json:"field,omitempty"`
	Message  string `json:"message"`
}

func findings(severity string, faults manifest.Errors) []finding {
	all := []finding{}
	for _, fault := range faults {
		all = append(all, finding{severity, fault.File, fault.Line, fault.Field, fault.Err.Error()})
	}
	return all
}

func (a *app) warn(warnings manifest.Errors) {
	for _, warning := range warnings {
		a.notice("warning: %s", warning)
	}
}

func (a *app) skip(document manifest.Document) {
	a.notice("%s:%d: skipping %s", document.File, document.Line, describe(document.Object))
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
