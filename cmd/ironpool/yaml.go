package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"

	yamlv3 "go.yaml.in/yaml/v3"
)

// toYAML writes YAML that any reader takes for the same values, by YAML 1.1 or 1.2, and that cannot control a terminal.
func toYAML(jsonText []byte) ([]byte, error) {
	var value any
	decoder := json.NewDecoder(bytes.NewReader(jsonText))
	decoder.UseNumber()
	if err := decoder.Decode(&value); err != nil {
		return nil, err
	}
	var text strings.Builder
	encoder := yamlv3.NewEncoder(&text)
	encoder.SetIndent(2)
	encoder.CompactSeqIndent()
	err := errors.Join(encoder.Encode(nodeOf(value)), encoder.Close())
	return []byte(escape(text.String(), "\n")), err
}

func nodeOf(value any) *yamlv3.Node {
	switch value := value.(type) {
	case map[string]any:
		node := &yamlv3.Node{Kind: yamlv3.MappingNode}
		for _, key := range slices.Sorted(maps.Keys(value)) {
			node.Content = append(node.Content, nodeOf(key), nodeOf(value[key]))
		}
		return node
	case []any:
		node := &yamlv3.Node{Kind: yamlv3.SequenceNode}
		for _, item := range value {
			node.Content = append(node.Content, nodeOf(item))
		}
		return node
	case string:
		node := &yamlv3.Node{Kind: yamlv3.ScalarNode, Tag: "!!str", Value: value}
		if needsQuotes(value) {
			node.Style = yamlv3.DoubleQuotedStyle
		}
		return node
	case nil:
		return &yamlv3.Node{Kind: yamlv3.ScalarNode, Value: "null"}
	default:
		return &yamlv3.Node{Kind: yamlv3.ScalarNode, Value: fmt.Sprint(value)}
	}
}

// notTextInYAML11 is what the library would leave bare, and an older reader takes for a boolean, a number in base 60 or an operator.
var notTextInYAML11 = regexp.MustCompile(`^(?i:y|n|yes|no|on|off|=|<<|[-+]?\d[\d_]*(:\d\d?)+(\.[\d_]*)?)$`)

// needsQuotes also holds for a text that starts with white space, whose block the library would indent wrongly. Only double quotes allow an escape.
func needsQuotes(text string) bool {
	hasUnprintable := strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) })
	return hasUnprintable || strings.TrimLeft(text, " \n") != text || notTextInYAML11.MatchString(text)
}
