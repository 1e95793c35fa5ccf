// Package oddjson has a type with every kind of field that encoding/json takes, to test the decoder generator on.
package oddjson

import (
	"encoding/json"
	"net/netip"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// All has a field of each type.
type All struct {
	Embedded `json:",inline"`

	Int       int                   `json:"int"`
	Int8      int8                  `json:"int8"`
	Uint16    uint16                `json:"uint16"`
	Float     float64               `json:"float"`
	Number    json.Number           `json:"number"`
	Bytes     []byte                `json:"bytes"`
	Array     [2]string             `json:"array"`
	Any       any                   `json:"any"`
	Pointer   **bool                `json:"pointer"`
	Nested    [][]*int32            `json:"nested"`
	ByNumber  map[int]string        `json:"byNumber"`
	ByText    map[netip.Addr]bool   `json:"byText"`
	OfLists   map[string][]Embedded `json:"ofLists"`
	Text      netip.Addr            `json:"text"`
	Either    intstr.IntOrString    `json:"either"`
	Duration  *metav1.Duration      `json:"duration"`
	Raw       runtime.RawExtension  `json:"raw"`
	Recursive *All                  `json:"recursive"`
	Quoted    Quoted                `json:"quoted"`
	Untagged  Untagged              `json:"untagged"`
	Shadowing Shadowing             `json:"shadowing"`
	Anonymous struct {
		Name string `json:"name"`
	} `json:"anonymous"`
	Ignored string `json:"-"`
}

// Embedded gives its field to the types that embed it.
type Embedded struct {
	Name string `json:"name"`
}

// Quoted has a number that is sent as a string.
type Quoted struct {
	Count int64 `json:"count,string"`
}

// Untagged has a field that is named by Go, and one from an embedded pointer.
type Untagged struct {
	*Embedded
	Count int64
}

// Shadowing hides an embedded field with its own.
type Shadowing struct {
	Embedded
	Name int64 `json:"name"`
}
