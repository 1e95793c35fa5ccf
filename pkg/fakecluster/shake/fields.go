package shake

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
)

// fields are an object's values, by path.
type fields map[string]string

func nameOf(object *unstructured.Unstructured) string {
	return object.GetKind() + " " + path.Join(object.GetNamespace(), object.GetName())
}

func fieldsOf(object *unstructured.Unstructured) fields {
	flat := fields{}
	object = object.DeepCopy()
	object.SetManagedFields(nil)
	object.SetResourceVersion("")
	object.SetGeneration(0)
	flat.add("", object.Object)
	if object.GetKind() != "Secret" {
		return flat
	}
	// Decoded, a Secret's value can be seen to be a copy of another.
	for at, value := range flat {
		if plain, err := base64.StdEncoding.DecodeString(value); strings.HasPrefix(at, "data.") && err == nil {
			flat[at] = string(plain)
		}
	}
	return flat
}

func (f fields) add(at string, value any) {
	switch v := value.(type) {
	case map[string]any:
		for key, member := range v {
			f.add(strings.TrimPrefix(at+"."+key, "."), member)
		}
	case []any:
		f.addList(at, v)
	case nil:
	default:
		f[at] = fmt.Sprint(v)
	}
}

// addList does not count the order of entries that have names, or that are plain values. That is often the order in which things happened.
func (f fields) addList(at string, list []any) {
	seen := map[string]int{}
	var plain []string
	for i, entry := range list {
		members, isObject := entry.(map[string]any)
		if !isObject {
			plain = append(plain, fmt.Sprint(entry))
			continue
		}
		name, _ := members["name"].(string)
		conditionType, _ := members["type"].(string)
		key := cmp.Or(name, conditionType, strconv.Itoa(i))
		if seen[key]++; seen[key] > 1 {
			key = fmt.Sprint(key, " ", seen[key])
		}
		f.add(at+"["+key+"]", members)
	}
	if len(plain) > 0 {
		f[at] = strings.Join(slices.Sorted(slices.Values(plain)), ", ")
	}
}

// differing returns the paths at which two objects differ, in order.
func differing(a, b fields) []string {
	paths := sets.KeySet(a).Union(sets.KeySet(b))
	maps.DeleteFunc(paths, func(at string, _ sets.Empty) bool {
		inA, hasA := a[at]
		inB, hasB := b[at]
		return hasA == hasB && inA == inB
	})
	return sets.List(paths)
}

func (f fields) show(at string) string {
	if value, isSet := f[at]; isSet {
		return fmt.Sprintf("%.80q", value)
	}
	return "unset"
}

func isWithin(at string, parents []string) bool {
	return slices.ContainsFunc(parents, func(parent string) bool {
		return at == parent || strings.HasPrefix(at, parent+".") || strings.HasPrefix(at, parent+"[")
	})
}

// difference is one line of a finding. Its object and its field name the finding, and either may be empty.
type difference struct{ object, at, text string }

func (d difference) String() string { return d.text }

// nameUnder names a field without its object, so that one fault in many objects is one finding.
func (d difference) nameUnder(verdict string) string {
	kind, name, _ := strings.Cut(d.object, " ")
	if d.at != "" {
		name = d.at
	}
	return path.Join(verdict, kind, name)
}

// changes tells of each difference between two states of one cluster.
func changes(before, after state, ignored []string) (all []difference) {
	for i := range before {
		if name := nameOf(&before[i]); after.find(name) == nil {
			all = append(all, difference{at: before[i].GetKind(), text: name + " was deleted"})
		}
	}
	for i := range after {
		name := nameOf(&after[i])
		old := before.find(name)
		if old == nil {
			all = append(all, difference{at: after[i].GetKind(), text: name + " was created"})
			continue
		}
		was, now := fieldsOf(old), fieldsOf(&after[i])
		for _, at := range differing(was, now) {
			if !isWithin(at, ignored) {
				all = append(all, difference{name, at, fmt.Sprintf("%s: %s went from %s to %s", name, at, was.show(at), now.show(at))})
			}
		}
	}
	return all
}
