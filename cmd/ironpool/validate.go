package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/ironpool-dev/ironpool/internal/fleet/input"
	"github.com/ironpool-dev/ironpool/internal/fleet/lint"
	"github.com/ironpool-dev/ironpool/pkg/manifest"
)

type validateFlags struct {
	in             *inputFlags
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
	f := &validateFlags{in: a.addInput(command), output: addFormat(command, ""), report: new(format)}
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
	f.in.KeepUnknownFields = true
	documents, faults, err := f.in.Read(ctx)
	if err != nil {
		return err
	}
	input.DropNulls(documents)
	report, err := lint.Check(ctx, documents, lint.Options{CRDs: definitions, HasOverlays: true})
	if err != nil {
		return err
	}
	hasClass := false
	for _, document := range report.Skipped {
		if !input.IsClass(document.Object.GroupVersionKind().GroupKind()) {
			f.in.Notice.Skip(document)
			continue
		}
		hasClass = true
		a.notice("%s:%d: did not check %s, since only its provider has its schema: give that with --crds", document.File, document.Line, input.Describe(document.Object))
	}
	f.in.Notice.Warn(report.Warnings...)
	faults = input.InOrder(append(faults, report.Errors...))
	if *f.report != "" {
		if err := a.print(*f.report, append(findings("error", faults), findings("warning", report.Warnings)...)); err != nil {
			return err
		}
	}
	switch {
	case len(faults) > 0:
		return faults
	case len(report.Objects) == 0 && !hasClass:
		return input.ErrNoneOfOurs
	case f.strict && len(report.Warnings) > 0:
		return errors.New("--strict takes no warning")
	case *f.output != "":
		return a.printObjects(*f.output, report.Objects)
	case *f.report == "":
		for _, object := range report.Objects {
			a.result("%s valid", input.Describe(object))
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
