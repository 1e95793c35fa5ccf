// Package convert moves a value between two Go types that have the same JSON.
package convert

import (
	"encoding/json"
	"errors"

	kjson "sigs.k8s.io/json"

	"github.com/ironpool-dev/ironpool/internal/sdk/gotype"
)

// To decodes the JSON of from into a new T. Fields that T lacks are dropped.
func To[T any](from any) (*T, error) {
	text, err := json.Marshal(from)
	if err != nil {
		return nil, err
	}
	to := new(T)
	return to, gotype.Decode(text, to)
}

// Whole is To, but a field that T lacks is an error.
func Whole[T any](from any) (*T, error) {
	text, err := json.Marshal(from)
	if err != nil {
		return nil, err
	}
	to := new(T)
	unknown, err := kjson.UnmarshalStrict(text, to)
	return to, errors.Join(append(unknown, err)...)
}
