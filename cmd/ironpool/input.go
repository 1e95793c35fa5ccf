package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ironpool-dev/ironpool/pkg/manifest"
)

// input is where a subcommand's manifests come from.
type input struct {
	files, kustomizations, exclude []string
	// linted says that lint.Check will judge unknown fields, since a cluster may know them.
	linted bool
}

func addInput(command *cobra.Command) *input {
	in, flags := &input{}, command.Flags()
	flags.StringArrayVarP(&in.files, "filename", "f", nil, "a file, a folder, or - for standard input; may be repeated")
	flags.StringArrayVarP(&in.kustomizations, "kustomize", "k", nil, "a folder to build with kustomize; may be repeated")
	flags.StringArrayVar(
		&in.exclude,
		"exclude",
		nil,
		"in a folder, leave out what has this name or path, such as 'templates' or '*.tmpl.yaml'; may be repeated",
	)
	return in
}

func (in *input) isEmpty() bool { return len(in.files)+len(in.kustomizations) == 0 }

func (in *input) required(_ *cobra.Command, args []string) error {
	if len(args) > 0 || in.isEmpty() {
		return errors.New("name each file or folder with -f, or a kustomization with -k")
	}
	return nil
}

// read gives up when ctx ends, though a read of standard input cannot be interrupted.
func (a *app) read(ctx context.Context, in *input) ([]manifest.Document, manifest.Errors, error) {
	var documents []manifest.Document
	var faults manifest.Errors
	done := make(chan struct{})
	go func() {
		defer close(done)
		documents, faults = a.readAll(in)
	}()
	select {
	case <-done:
		return documents, faults, nil
	case <-ctx.Done():
		return nil, nil, fmt.Errorf("read the input: %w", context.Cause(ctx))
	}
}

func (a *app) readAll(in *input) (documents []manifest.Document, faults manifest.Errors) {
	collect := func(found []manifest.Document, err error) {
		more, _ := errors.AsType[manifest.Errors](err) // its only kind of error
		documents, faults = append(documents, found...), append(faults, more...)
	}
	skipped := func(file, why string) {
		if strings.HasPrefix(filepath.Base(file), "kustomization.") {
			why += "; to build it, use -k"
		}
		a.notice("skipping %s: %s", file, why)
	}
	reader := manifest.Reader{Stdin: a.stdin, Exclude: in.exclude, Skipped: skipped, KeepUnknownFields: in.linted}
	collect(reader.Read(in.files...))
	for _, folder := range in.kustomizations {
		collect(readKustomization(reader, folder))
	}
	return documents, faults
}
