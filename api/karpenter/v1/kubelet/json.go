package kubelet

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"

	kjson "sigs.k8s.io/json"
)

// fields is Configuration without its methods.
type fields Configuration

func hasField(key string) bool {
	for field := range reflect.TypeFor[fields]().Fields() {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name == key && name != "-" {
			return true
		}
	}
	return false
}

// MarshalJSON writes the keys of Other beside the fields.
func (c Configuration) MarshalJSON() ([]byte, error) {
	known, err := json.Marshal(fields(c))
	if err != nil || len(c.Other) == 0 {
		return known, err
	}
	var all map[string]json.RawMessage
	if err := json.Unmarshal(known, &all); err != nil {
		return nil, err
	}
	for key, value := range c.Other {
		if hasField(key) {
			return nil, fmt.Errorf("kubelet.%s has a field of its own: set that, and not Other", key)
		}
		all[key] = value
	}
	return json.Marshal(all)
}

// UnmarshalJSON puts the keys that have no field into Other.
func (c *Configuration) UnmarshalJSON(data []byte) error {
	var all map[string]json.RawMessage
	if err := json.Unmarshal(data, &all); err != nil {
		return err
	}
	for key, value := range all {
		if hasField(key) {
			continue
		}
		if c.Other == nil {
			c.Other = map[string]json.RawMessage{}
		}
		c.Other[key] = value
	}
	return kjson.UnmarshalCaseSensitivePreserveInts(data, (*fields)(c))
}
