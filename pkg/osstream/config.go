package osstream

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/ironpool-dev/ironpool/internal/sdk/yamldoc"
)

// ConfigHash identifies a release, a resolved stream and a set of config documents, in 16 hex digits.
// The order, repetition, comments and layout of the documents do not matter.
//
// A new hash replaces a pool's nodes, so no release changes the formula: it is the start of the SHA-256
// of the JSON array [release, stream, document...], each document a string of compact JSON with
// sorted keys, and the documents sorted.
func ConfigHash(release, stream string, configs ...string) (string, error) {
	var canonical []string
	for _, config := range configs {
		documents, err := parseConfig(config)
		if err != nil {
			return "", err
		}
		for _, document := range documents {
			text, err := json.Marshal(document.Object.Object)
			if err != nil {
				return "", fmt.Errorf("hash config: %w", err)
			}
			canonical = append(canonical, string(text))
		}
	}
	slices.Sort(canonical)
	input, err := json.Marshal(append([]string{release, stream}, slices.Compact(canonical)...))
	if err != nil {
		return "", fmt.Errorf("hash config: %w", err)
	}
	sum := sha256.Sum256(input)
	return hex.EncodeToString(sum[:8]), nil
}

func parseConfig(config string) ([]yamldoc.Document, error) {
	documents, faults := yamldoc.Read(strings.NewReader(withByteOrderMark(config)))
	if len(faults) > 0 {
		return nil, fmt.Errorf("parse config: %w", faults[0])
	}
	return documents, nil
}
