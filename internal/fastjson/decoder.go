// Package fastjson decodes the JSON that an API server sends for our types, in one pass.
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
)

const (
	tableSize   = 1024
	maxInterned = 96
)

// Decoder remembers recent values, so that cached objects share strings. It is not safe for concurrent use.
type Decoder struct {
	scanner
	// SkipManagedFields leaves metadata.managedFields unset.
	SkipManagedFields bool

	seed       maphash.Seed
	strings    [tableSize]string
	quantities [tableSize / 8]struct {
		text  string
		value resource.Quantity
	}
}

// NewDecoder returns a Decoder.
func NewDecoder() *Decoder { return &Decoder{seed: maphash.MakeSeed()} }

// Decode reads one whole value into a zero object of one of our types. If it declines, into is spoiled.
// into keeps no reference to data.
func (d *Decoder) Decode(data []byte, into any) (accepted bool) {
	d.reset(data)
	d.root(into)
	return d.finish()
}

// DecodeEvent is Decode for a watch event, whose object goes into into.
func (d *Decoder) DecodeEvent(data []byte, into any) (eventType string, accepted bool) {
	d.reset(data)
	if !d.open('{', '}') || string(d.key()) != "type" {
		d.fail()
	}
	eventType = d.string()
	if !d.more('}') || string(d.key()) != "object" {
		d.fail()
	}
	d.root(into)
	if d.more('}') {
		d.fail()
	}
	return eventType, d.finish()
}

// field reports whether there is a value to read. null leaves the field zero.
func (d *Decoder) field(seen *uint64, index uint) bool {
	if *seen&(1<<index) != 0 {
		d.fail()
	}
	*seen |= 1 << index
	if d.peek() == 'n' {
		d.literal("null")
		return false
	}
	return true
}

func (d *Decoder) unknown(key []byte) {
	// The stock decoder finds an object's type without regard to case.
	if bytes.EqualFold(key, []byte("kind")) || bytes.EqualFold(key, []byte("apiVersion")) {
		d.fail()
	}
	d.skip(0)
}

func (d *Decoder) wantsManagedFields() bool {
	if d.SkipManagedFields {
		d.skip(0)
	}
	return !d.SkipManagedFields
}

func (d *Decoder) string() string { return d.intern(d.text()) }

func (d *Decoder) intern(text []byte) string {
	if len(text) > maxInterned {
		return string(text)
	}
	slot := &d.strings[maphash.Bytes(d.seed, text)%tableSize]
	if *slot != string(text) {
		*slot = string(text)
	}
	return *slot
}

func (d *Decoder) time() metav1.Time {
	parsed, err := time.Parse(time.RFC3339, d.string())
	if err != nil {
		d.fail()
	}
	return metav1.Time{Time: parsed.Local()}
}

func (d *Decoder) quantity() resource.Quantity {
	raw := d.raw()
	slot := &d.quantities[maphash.Bytes(d.seed, raw)%uint64(len(d.quantities))]
	if slot.text != string(raw) {
		var value resource.Quantity
		if d.failed || len(raw) > maxInterned || value.UnmarshalJSON(raw) != nil {
			d.fail()
			return resource.Quantity{}
		}
		slot.text, slot.value = string(raw), value
	}
	return slot.value.DeepCopy()
}

func (d *Decoder) custom(into json.Unmarshaler) {
	if raw := d.raw(); d.failed || into.UnmarshalJSON(raw) != nil {
		d.fail()
	}
}
