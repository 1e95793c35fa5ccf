// Package manifest reads Kubernetes objects from YAML or JSON, strictly, and keeps each one's file and line.
//
// It takes several documents to a file, lists, anchors, UTF-8, UTF-16 with a byte order mark, and any line ends.
// A document that kubectl would drop in silence, such as one after lines that end in CR alone, is an error.
// It drops the status and the server's metadata, so the output of `kubectl get -o yaml` can be applied again.
// In ironpool's kinds a field with no value is unset. All else stays as written, `budgets: []` included.
//
// A duplicate field is an error in any object. In ironpool's kinds so is an unknown, misplaced or
// wrong-case one, and a map's entry with no value. A document over 3 MiB or 150,000 values, or one
// that its aliases or nesting blow up, is refused before it is decoded. So is a whole input over 32 MiB,
// 100,000 documents, 500,000 nested objects or 2,500,000 values.
package manifest

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/ironpool-dev/ironpool/internal/sdk/yamldoc"
)

// Document is one object and where it came from.
type Document struct {
	Object *unstructured.Unstructured
	File   string
	Line   int

	source *yamldoc.Document
}

// ErrorAt places an error about a field, such as spec.limits.cpu, on that field's line, or on
// the line of its nearest parent that is in the file.
func (d Document) ErrorAt(field string, err error) *Error {
	placed := &Error{File: d.File, Line: d.Line, Field: field, Err: err}
	if d.source != nil {
		placed.Line = d.source.Line(field)
	}
	return placed
}

// Error is one fault in the input. Line is 0 if it is about a whole file, and Field may be empty.
type Error struct {
	File  string
	Line  int
	Field string
	Err   error
}

func (e *Error) Error() string {
	place := e.File
	if e.Line > 0 {
		place += fmt.Sprintf(":%d", e.Line)
	}
	if e.Field != "" {
		place += ": " + e.Field
	}
	return place + ": " + e.Err.Error()
}

func (e *Error) Unwrap() error { return e.Err }

// Errors is every fault in the input. It is the type of the errors that Read and ReadPaths return.
type Errors []*Error

func (e Errors) Error() string { return errors.Join(e.Unwrap()...).Error() }

func (e Errors) Unwrap() []error {
	errs := make([]error, len(e))
	for i, err := range e {
		errs[i] = err
	}
	return errs
}

// Read reads one stream, which file names in errors. With an error it still returns the documents
// that it could read, so that a caller can report more; do not apply those.
func Read(file string, in io.Reader) ([]Document, error) {
	return Reader{}.ReadStream(file, in)
}

func result(documents []Document, errs Errors) ([]Document, error) {
	if len(errs) > 0 {
		return documents, errs
	}
	return documents, nil
}

func (r Reader) read(limit *yamldoc.Limit, file string, in io.Reader) (documents []Document, errs Errors) {
	sources, faults := limit.Read(in)
	for _, fault := range faults {
		errs = append(errs, &Error{file, fault.Line, fault.Field, fault.Err})
	}
	for _, source := range sources {
		document := Document{source.Object, file, source.Line(""), &source}
		if fault := checkKind(document); fault != nil {
			errs = append(errs, fault)
			continue
		}
		dropServerFields(document.Object)
		errs = append(errs, checkQuantities(document, field.NewPath("spec"), document.Object.Object["spec"], false)...)
		documents, errs = append(documents, document), append(errs, r.checkFields(document)...)
	}
	slices.SortStableFunc(errs, func(a, b *Error) int { return a.Line - b.Line })
	return documents, errs
}

func dropServerFields(object *unstructured.Unstructured) {
	delete(object.Object, "status")
	for _, name := range []string{
		"uid", "resourceVersion", "generation", "managedFields", "selfLink",
		"creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds",
	} {
		unstructured.RemoveNestedField(object.Object, "metadata", name)
	}
	const lastApplied = "kubectl.kubernetes.io/last-applied-configuration"
	if annotations := object.GetAnnotations(); annotations[lastApplied] != "" {
		if delete(annotations, lastApplied); len(annotations) == 0 {
			annotations = nil
		}
		object.SetAnnotations(annotations)
	}
}
