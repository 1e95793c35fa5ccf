package hostrules

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/big"
	"slices"
	"strings"
)

// StableParameters is baremetal.StableParameters, which documents it.
func StableParameters(desired, stored string) (string, error) {
	want, err := decodeParameters(desired)
	if err != nil {
		return "", fmt.Errorf("templateParameters is not a JSON object: %w", err)
	}
	// Stored text that does not parse equals nothing, and is replaced.
	if have, err := decodeParameters(stored); err == nil && equalJSON(want, have) {
		return stored, nil
	}
	if len(want) == 0 {
		return "", nil
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(want); err != nil {
		return "", fmt.Errorf("encode templateParameters: %w", err)
	}
	return strings.TrimSuffix(text.String(), "\n"), nil
}

func decodeParameters(text string) (parameters map[string]any, err error) {
	if strings.TrimSpace(text) == "" {
		return nil, nil
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber() // float64 would round large IDs
	if err := decoder.Decode(&parameters); err != nil {
		return nil, err
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return nil, errors.New("there is text after the object")
	}
	return parameters, nil
}

func equalJSON(a, b any) bool {
	switch a := a.(type) {
	case map[string]any:
		b, ok := b.(map[string]any)
		return ok && maps.EqualFunc(a, b, equalJSON)
	case []any:
		b, ok := b.([]any)
		return ok && slices.EqualFunc(a, b, equalJSON)
	case json.Number:
		b, ok := b.(json.Number)
		return ok && (a == b || equalNumbers(a, b))
	}
	return a == b
}

func equalNumbers(a, b json.Number) bool {
	precision := uint(64 + 4*(len(a)+len(b))) // more than their digits need
	x, xOK := new(big.Float).SetPrec(precision).SetString(a.String())
	y, yOK := new(big.Float).SetPrec(precision).SetString(b.String())
	return xOK && yOK && x.Cmp(y) == 0
}
