// Package yamldoc reads a stream of YAML or JSON objects as kubectl would, but strictly, in bounded
// memory, and keeping the line of every field. Config hashes are computed from what it returns.
package yamldoc

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	kyaml "sigs.k8s.io/yaml"
)

// Document is one object of a stream.
type Document struct {
	Object *unstructured.Unstructured

	tree   *yaml.Node
	offset int // lines of the stream before the tree's first
}

// Line returns the line of a field, or of its nearest parent that is there. The empty path is the object.
func (d Document) Line(path string) int {
	_, line := find(d.tree, d.tree.Line, path)
	return d.offset + line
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

// Read returns the objects of a stream, with lists opened and empty documents left out.
// It goes on after a faulty document, and returns every fault.
func Read(in io.Reader) (documents []Document, faults []*Error) {
	for chunks := newSplitter(in); ; {
		c, err := chunks.next()
		if errors.Is(err, io.EOF) {
			return documents, faults
		}
		if err != nil {
			return documents, append(faults, &Error{Line: c.line, Err: err})
		}
		found, errs := decode(c)
		documents = append(documents, found...)
		for _, fault := range errs {
			fault.Line += c.line - 1
			faults = append(faults, fault)
		}
	}
}

func decode(c chunk) ([]Document, []*Error) {
	tree, err := parse(c)
	if err != nil || tree == nil {
		return nil, at(1, err)
	}
	var check checker
	if err := check.walk(tree); err != nil {
		return nil, at(tree.Line, err)
	}
	text := c.text
	if !c.isJSON {
		// The values come from kubectl's own library, so that "yes" or 010 mean what they mean there.
		if text, err = kyaml.YAMLToJSON(text); err != nil {
			return nil, at(tree.Line, syntaxError(err))
		}
	}
	var value any
	if err := utiljson.Unmarshal(text, &value); err != nil {
		return nil, at(tree.Line, err)
	}
	documents, faults := open(value, tree, c.line-1, nil)
	return documents, append(check.duplicates, faults...)
}

// open returns an object, or the items of a list. A typed list's items may leave their kind to it.
func open(value any, tree *yaml.Node, offset int, list *unstructured.Unstructured) (documents []Document, faults []*Error) {
	content, ok := value.(map[string]any)
	if !ok {
		return nil, at(tree.Line, errors.New("expected an object with apiVersion and kind"))
	}
	object := &unstructured.Unstructured{Object: content}
	if list != nil && list.GetKind() != "List" && content["kind"] == nil && content["apiVersion"] == nil {
		object.SetAPIVersion(list.GetAPIVersion())
		object.SetKind(strings.TrimSuffix(list.GetKind(), "List"))
	}
	rawItems, hasItems := content["items"]
	if !strings.HasSuffix(object.GetKind(), "List") || (!hasItems && object.GetKind() != "List") {
		return []Document{{object, tree, offset}}, nil
	}
	for key := range content {
		if key != "apiVersion" && key != "kind" && key != "metadata" && key != "items" {
			_, line := find(tree, tree.Line, key)
			return nil, []*Error{{Line: line, Field: key, Err: errors.New("unknown field in a list")}}
		}
	}
	itemTrees, line := find(tree, tree.Line, "items")
	items, ok := rawItems.([]any)
	if !ok && rawItems != nil {
		return nil, []*Error{{Line: line, Field: "items", Err: errors.New("expected a list")}}
	}
	for i, item := range items {
		itemTree := itemTrees
		if itemTrees.Kind == yaml.SequenceNode && i < len(itemTrees.Content) {
			itemTree = itemTrees.Content[i]
		}
		found, errs := open(item, itemTree, offset, object)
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
