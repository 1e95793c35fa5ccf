// Package fastjson decodes the JSON that an API server sends for generated types, in one pass.
//
// It only ever accepts or declines. It declines whatever is malformed or unusual, such as a repeated
// key, and the caller then asks the stock decoder. So it need not match that one's errors or quirks.
package fastjson

import (
	"bytes"
	"encoding/json"
	"hash/maphash"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kjson "sigs.k8s.io/json"
)

const (
	tableSize   = 4096
	maxInterned = 96
)

// Decoder remembers recent values, so that cached objects share strings. It is not safe for concurrent use.
type Decoder struct {
	scanner
	// SkipManagedFields leaves metadata.managedFields unset.
	SkipManagedFields bool

	root       Root
	seed       maphash.Seed
	strings    [tableSize]string
	quantities [tableSize / 8]struct {
		text  string
		value resource.Quantity
	}
}

// Root reads one value into any of a set of types. It is generated, and calls the Decoder's methods for each token.
type Root func(d *Decoder, into any)

// NewDecoder returns a Decoder for the types of root.
func NewDecoder(root Root) *Decoder { return &Decoder{root: root, seed: maphash.MakeSeed()} }

// Decode reads one whole value into a zero object of one of the root's types. If it declines, into is spoiled.
// into keeps no reference to data.
func (d *Decoder) Decode(data []byte, into any) (accepted bool) {
	d.reset(data)
	d.root(d, into)
	return d.finish()
}

// DecodeEvent is Decode for a watch event, whose object goes into into.
func (d *Decoder) DecodeEvent(data []byte, into any) (eventType string, accepted bool) {
	d.reset(data)
	if !d.Open('{', '}') || string(d.Key()) != "type" {
		d.Fail()
	}
	eventType = d.String()
	if !d.More('}') || string(d.Key()) != "object" {
		d.Fail()
	}
	d.root(d, into)
	if d.More('}') {
		d.Fail()
	}
	return eventType, d.finish()
}

// Field reports whether there is a value to read. null leaves the field zero.
func (d *Decoder) Field(seen *uint64, index uint) bool { return d.First(seen, index) && !d.Null() }

// First fails on a field that has come before.
func (d *Decoder) First(seen *uint64, index uint) bool {
	if *seen&(1<<index) != 0 {
		d.Fail()
	}
	*seen |= 1 << index
	return !d.failed
}

// Null reads a null, if that is what comes next.
func (d *Decoder) Null() bool {
	if d.peek() != 'n' {
		return false
	}
	d.literal("null")
	return true
}

// Unknown passes over the value of a field that the type lacks.
func (d *Decoder) Unknown(key []byte) {
	// The stock decoder finds an object's type without regard to case.
	if bytes.EqualFold(key, []byte("kind")) || bytes.EqualFold(key, []byte("apiVersion")) {
		d.Fail()
	}
	d.skip(0)
}

// WantsManagedFields passes over the next value, unless it is wanted.
func (d *Decoder) WantsManagedFields() bool {
	if d.SkipManagedFields {
		d.skip(0)
	}
	return !d.SkipManagedFields
}

// String reads a string.
func (d *Decoder) String() string { return d.Intern(d.text()) }

// Intern returns text as a string, which it shares with a recent equal one.
func (d *Decoder) Intern(text []byte) string {
	if len(text) > maxInterned {
		return string(text)
	}
	slot := &d.strings[maphash.Bytes(d.seed, text)%tableSize]
	if *slot != string(text) {
		*slot = string(text)
	}
	return *slot
}

// Time reads a timestamp.
func (d *Decoder) Time() metav1.Time {
	var parsed time.Time
	if parsed.UnmarshalText(d.text()) != nil { // no string is made, and none that is common leaves the table
		d.Fail()
	}
	return metav1.Time{Time: parsed.Local()}
}

// Quantity reads a quantity.
func (d *Decoder) Quantity() resource.Quantity {
	raw := d.raw()
	slot := &d.quantities[maphash.Bytes(d.seed, raw)%uint64(len(d.quantities))]
	if slot.text != string(raw) {
		var value resource.Quantity
		if d.failed || len(raw) > maxInterned || value.UnmarshalJSON(raw) != nil {
			d.Fail()
			return resource.Quantity{}
		}
		slot.text, slot.value = string(raw), value
	}
	return slot.value.DeepCopy()
}

// Custom reads a type that decodes itself.
func (d *Decoder) Custom(into json.Unmarshaler) {
	if raw := d.raw(); d.failed || into.UnmarshalJSON(raw) != nil {
		d.Fail()
	}
}

// Stock reads any other type, with the decoder that client-go uses.
func (d *Decoder) Stock(into any) {
	if raw := d.raw(); d.failed || kjson.UnmarshalCaseSensitivePreserveInts(raw, into) != nil {
		d.Fail()
	}
}
