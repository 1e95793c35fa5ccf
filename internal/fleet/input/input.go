// Package input reads the manifests that validate, plan, apply, wait and import are given, and checks them before they reach a cluster.
package input

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/ironpool-dev/ironpool/internal/kinds"
	"github.com/ironpool-dev/ironpool/pkg/manifest"
)

// ErrNoneOfOurs is the fault of an input that leaves nothing to do.
var ErrNoneOfOurs = errors.New("found no " + kinds.OpenshiftNodePool + ", NodePool, node class, " + kinds.BareMetalInstance + " or other object that ironpool knows")

// Source is where manifests come from.
type Source struct {
	// Files are files, folders, or - for Stdin. A folder that has a kustomization is built, as Argo CD and Flux do.
	Files, Kustomizations, Exclude []string
	Stdin                          io.Reader
	// Objects are in no file.
	Objects []*unstructured.Unstructured
	// KeepUnknownFields leaves those to lint or to the cluster, which may know them.
	KeepUnknownFields bool
	Notice            Notice
}

// Notice is told what a user should know beside the result. It may be nil.
type Notice func(text string)

// Say formats a notice.
func (n Notice) Say(format string, args ...any) {
	if n != nil {
		n(fmt.Sprintf(format, args...))
	}
}

// Warn gives a notice for each warning.
func (n Notice) Warn(warnings ...*manifest.Error) {
	for _, warning := range warnings {
		n.Say("warning: %s", warning)
	}
}

// Skip says that a document is left out.
func (n Notice) Skip(document manifest.Document) {
	n.Say("%s:%d: skipping %s", document.File, document.Line, Describe(document.Object))
}

// IsEmpty says that nothing was named.
func (s Source) IsEmpty() bool { return len(s.Files)+len(s.Kustomizations)+len(s.Objects) == 0 }

// Read returns the documents that can be read, and the faults of the rest.
// It gives up when ctx ends, though a read of standard input cannot be interrupted.
func (s Source) Read(ctx context.Context) ([]manifest.Document, manifest.Errors, error) {
	var documents []manifest.Document
	var faults manifest.Errors
	done := make(chan struct{})
	go func() {
		defer close(done)
		documents, faults = s.read()
	}()
	select {
	case <-done:
		return documents, faults, nil
	case <-ctx.Done():
		return nil, nil, fmt.Errorf("read the input: %w", context.Cause(ctx))
	}
}

func (s Source) read() (documents []manifest.Document, faults manifest.Errors) {
	collect := func(found []manifest.Document, err error) {
		more, _ := errors.AsType[manifest.Errors](err) // That is its only kind of error.
		documents, faults = append(documents, found...), append(faults, more...)
	}
	var found []string
	reader := manifest.Reader{
		Stdin: s.Stdin, Exclude: s.Exclude, KeepUnknownFields: s.KeepUnknownFields,
		Skipped:         func(file, why string) { s.Notice.Say("skipping %s: %s", file, why) },
		OnKustomization: func(folder string) { found = append(found, folder) },
	}
	collect(reader.Read(s.Files...))
	for _, built := range buildAll(s.Kustomizations, found) {
		collect(built.read(reader))
	}
	for _, object := range s.Objects {
		documents = append(documents, manifest.Document{Object: object.DeepCopy(), File: Describe(object)})
	}
	return documents, faults
}

// InOrder sorts by file and line, and drops what both the reader and the validator have said.
func InOrder(faults manifest.Errors) manifest.Errors {
	slices.SortStableFunc(faults, func(x, y *manifest.Error) int { return cmp.Or(strings.Compare(x.File, y.File), x.Line-y.Line) })
	return slices.CompactFunc(faults, func(x, y *manifest.Error) bool {
		return x.File == y.File && x.Line == y.Line && x.Field == "metadata" && y.Field == "metadata"
	})
}

// Describe names an object as KIND/NAME or KIND/NAMESPACE/NAME.
func Describe(object *unstructured.Unstructured) string {
	name := cmp.Or(object.GetName(), object.GetGenerateName())
	if object.GetNamespace() == "" {
		return fmt.Sprintf("%s/%s", object.GetKind(), name)
	}
	return fmt.Sprintf("%s/%s/%s", object.GetKind(), object.GetNamespace(), name)
}
