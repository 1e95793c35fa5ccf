// Package yamldoc reads a stream of YAML or JSON objects as kubectl would, but strictly, in bounded
// memory, and keeping the line of every field. Config hashes are computed from what it returns.
package yamldoc

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	kyaml "sigs.k8s.io/yaml"
)

// Document is one object of a stream.
type Document struct {
	Object *unstructured.Unstructured

	lines *lines
	chunk *chunk
	// item is the object's path in its chunk, if it is in a list.
	item string
	line int
}

// Line returns the line of a field, or of its nearest parent that is there. The empty path is the object.
func (d Document) Line(path string) int {
	if path == "" {
		return d.line
	}
	return d.lines.find(d.chunk, d.item+"."+strings.TrimPrefix(path, "."))
}

// Error is a fault at a place in a stream.
type Error struct {
	Line  int
	Field string
	Err   error
}

func (e *Error) Error() string {
	if e.Field == "" {
		return fmt.Sprintf("line %d: %v", e.Line, e.Err)
	}
	return fmt.Sprintf("line %d: %s: %v", e.Line, e.Field, e.Err)
}

func (e *Error) Unwrap() error { return e.Err }

// ErrNoObject is the fault of a document that is a list or a scalar.
var ErrNoObject = errors.New("expected an object with apiVersion and kind")

// Read is Limit.Read for a stream that is the whole input, and that no other tool reads.
func Read(in io.Reader) ([]Document, []*Error) { return (&Limit{isOursAlone: true}).Read(in) }

// Read returns the objects of a stream, with lists opened and empty documents left out.
// It goes on after a faulty document, and returns every fault.
func (l *Limit) Read(in io.Reader) (documents []Document, faults []*Error) {
	chunks, last := l.split(in)
	if l.Exceeded() {
		return nil, []*Error{last}
	}
	hasRead := false
	for _, c := range chunks {
		found, errs := l.decode(c)
		if len(found) > 0 && hasRead && c.isHidden && !l.isOursAlone {
			return nil, []*Error{{Line: c.line, Err: errHiddenDocument}}
		}
		// kubectl reads the first document of each part that it has cut out.
		hasRead = len(found) > 0 || (hasRead && c.isHidden)
		if l.Exceeded() {
			return nil, []*Error{{Line: c.line, Err: errInputTooLarge}}
		}
		documents = append(documents, found...)
		for _, fault := range errs {
			fault.Line += c.line - 1
			faults = append(faults, fault)
		}
	}
	if last != nil {
		faults = append(faults, last)
	}
	return documents, faults
}

func (l *Limit) decode(c *chunk) ([]Document, []*Error) {
	tree, err := parse(*c)
	if err != nil || tree == nil {
		return nil, at(1, explain(c, err))
	}
	var check checker
	if err := check.walk(tree); err != nil {
		return nil, at(tree.Line, err)
	}
	if l.count(check); l.Exceeded() {
		return nil, nil
	}
	text := c.text
	if !c.isJSON {
		// The values come from kubectl's own library, so that "yes" or 010 mean what they mean there.
		if text, err = kyaml.YAMLToJSON(text); err != nil {
			return nil, at(tree.Line, explain(c, syntaxError(err)))
		}
	}
	var value any
	if err := utiljson.Unmarshal(text, &value); err != nil {
		return nil, at(tree.Line, err)
	}
	l.lines.remember(c, tree)
	documents, faults := open(value, Document{lines: &l.lines, chunk: c, line: c.line - 1 + tree.Line}, nil)
	return documents, append(check.duplicates, faults...)
}

// open returns an object, or the items of a list. A typed list's items may leave their kind to it.
func open(value any, place Document, list *unstructured.Unstructured) (documents []Document, faults []*Error) {
	faultAt := func(field string, err error) []*Error {
		return []*Error{{Line: place.Line(field) - place.chunk.line + 1, Field: field, Err: err}}
	}
	content, ok := value.(map[string]any)
	if !ok {
		return nil, faultAt("", ErrNoObject)
	}
	object := &unstructured.Unstructured{Object: content}
	if list != nil && list.GetKind() != "List" && content["kind"] == nil && content["apiVersion"] == nil {
		object.SetAPIVersion(list.GetAPIVersion())
		object.SetKind(strings.TrimSuffix(list.GetKind(), "List"))
	}
	rawItems, hasItems := content["items"]
	if !strings.HasSuffix(object.GetKind(), "List") || (!hasItems && object.GetKind() != "List") {
		place.Object = object
		return []Document{place}, nil
	}
	for key := range content {
		if key != "apiVersion" && key != "kind" && key != "metadata" && key != "items" {
			return nil, faultAt(key, errors.New("unknown field in a list"))
		}
	}
	items, ok := rawItems.([]any)
	if !ok && rawItems != nil {
		return nil, faultAt("items", errors.New("expected a list"))
	}
	for i, item := range items {
		inner, path := place, fmt.Sprintf(".items[%d]", i)
		inner.item, inner.line = place.item+path, place.Line(path)
		found, errs := open(item, inner, object)
		documents, faults = append(documents, found...), append(faults, errs...)
	}
	return documents, faults
}

// at places an error on a line, unless it knows its own.
func at(line int, err error) []*Error {
	var placed *Error
	switch {
	case err == nil:
		return nil
	case errors.As(err, &placed):
		return []*Error{placed}
	}
	return []*Error{{Line: line, Err: err}}
}
