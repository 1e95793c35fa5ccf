package yamldoc

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// Limits that keep the parsers' memory small. No Kubernetes object comes near them.
const (
	maxValues = 150_000
	maxDepth  = 100
)

var (
	errTooMany        = fmt.Errorf("the document has over %d values", maxValues)
	errTooManyAliases = errors.New("the document is too large once its aliases are expanded")
	errTooDeep        = fmt.Errorf("the document is nested over %d deep, or an alias refers to itself", maxDepth)
)

// parse returns a document's tree, with lines counted from its start, or nil if it is empty.
func parse(c chunk) (*yaml.Node, error) {
	if !utf8.Valid(c.text) {
		valid := 0
		for r, size := utf8.DecodeRune(c.text); r != utf8.RuneError || size > 1; r, size = utf8.DecodeRune(c.text[valid:]) {
			valid += size
		}
		return nil, &Error{Line: 1 + bytes.Count(c.text[:valid], []byte("\n")), Err: errors.New("the text is neither UTF-8 nor UTF-16")}
	}
	if marks(c.text) > maxValues {
		return nil, errTooMany
	}
	if c.isJSON {
		// YAML parsers refuse some JSON, such as \/ and surrogate pairs.
		reader := jsonReader{decoder: json.NewDecoder(bytes.NewReader(c.text)), text: c.text, line: 1}
		reader.decoder.UseNumber()
		return reader.value(0)
	}
	var root, extra yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(c.text))
	err := decoder.Decode(&root)
	if err == nil {
		if err = decoder.Decode(&extra); err == nil {
			return nil, &Error{Line: extra.Line, Err: errors.New("a document must start with --- on a line of its own")}
		}
	}
	if !errors.Is(err, io.EOF) {
		return nil, syntaxError(err)
	}
	if len(root.Content) == 0 || root.Content[0].Tag == "!!null" {
		return nil, nil
	}
	return root.Content[0], nil
}

// syntaxError takes the line out of the parser's message.
func syntaxError(err error) error {
	message := strings.TrimPrefix(err.Error(), "yaml: ")
	if where, rest, ok := strings.Cut(message, ": "); ok {
		if line, err := strconv.Atoi(strings.TrimPrefix(where, "line ")); err == nil {
			return &Error{Line: line, Err: errors.New(rest)}
		}
	}
	return errors.New(message)
}

type jsonReader struct {
	decoder *json.Decoder
	text    []byte
	offset  int64
	line    int
}

func (r *jsonReader) value(depth int) (*yaml.Node, error) {
	if depth > maxDepth {
		return nil, errTooDeep
	}
	token, err := r.decoder.Token()
	if err != nil {
		return nil, err
	}
	r.line += bytes.Count(r.text[r.offset:r.decoder.InputOffset()], []byte("\n"))
	r.offset = r.decoder.InputOffset()
	node := &yaml.Node{Kind: yaml.SequenceNode, Line: r.line}
	if token == json.Delim('{') {
		node.Kind = yaml.MappingNode
	} else if token != json.Delim('[') {
		node.Kind, node.Value = yaml.ScalarNode, fmt.Sprint(token)
		return node, nil
	}
	for r.decoder.More() {
		child, err := r.value(depth + 1)
		if err != nil {
			return nil, err
		}
		node.Content = append(node.Content, child)
	}
	_, err = r.decoder.Token()
	return node, err
}

// checker walks a tree with its aliases expanded, to bound it and to find duplicate keys.
type checker struct {
	values, bytes int
	mappings      int
	path          []string
	duplicates    []*Error
}

const maxDuplicates = 20

func (c *checker) walk(node *yaml.Node) error {
	c.values++
	if node.Kind == yaml.MappingNode {
		c.mappings++
	}
	c.bytes += len(node.Value)
	switch {
	case len(c.path) > maxDepth:
		return errTooDeep
	case c.values > 2*maxValues || c.bytes > maxBytes:
		return errTooManyAliases
	case node.Kind == yaml.AliasNode:
		return c.descend("", node.Alias)
	}
	seen := map[string]bool{}
	for i, child := range node.Content {
		var step string
		if node.Kind == yaml.SequenceNode {
			step = "[" + strconv.Itoa(i) + "]"
		} else {
			key := resolve(node.Content[i&^1])
			step = "." + key.Value
			if i%2 == 0 && key.Tag != "!!merge" && seen[key.Value] && len(c.duplicates) < maxDuplicates {
				field := strings.TrimPrefix(strings.Join(c.path, "")+step, ".")
				c.duplicates = append(c.duplicates, &Error{Line: child.Line, Field: field, Err: errors.New("duplicate field")})
			}
			seen[key.Value] = true
		}
		if err := c.descend(step, child); err != nil {
			return err
		}
	}
	return nil
}

func (c *checker) descend(step string, node *yaml.Node) error {
	c.path = append(c.path, step)
	defer func() { c.path = c.path[:len(c.path)-1] }()
	return c.walk(node)
}

func resolve(node *yaml.Node) *yaml.Node {
	for node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	return node
}
