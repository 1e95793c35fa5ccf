package threeway

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
)

// ErrAmbiguous is wrapped when an edit of a list cannot be carried over without a guess at which entry is which.
var ErrAmbiguous = errors.New("this client cannot tell which entry of the list is which")

// customaryKeys are the fields that name an entry in the lists whose schemas declare no key. The first that an entry has counts.
var customaryKeys = []string{"uid", "jobID", "timestamp", "id", "key", "name", "deviceName", "subnetRef", "hostType", "mac", "type"}

// qualifiers tell entries apart that share a customary key, as taints and requirements may.
var qualifiers = []string{"effect", "operator"}

// pairing works out which entry of a list before an edit has become which entry after it. It pairs only what is certain.
type pairing struct {
	shape                   Shape
	original, before, after []any
	// sources has the index in before of each entry in after, or -1 for one with no partner.
	sources []int
	taken   []bool
}

func mergeList(shape Shape, original, before, after []any) ([]any, error) {
	p := &pairing{
		shape: shape, original: original, before: before, after: after,
		sources: slices.Repeat([]int{-1}, len(after)), taken: make([]bool, len(before)),
	}
	p.pairEqual()
	p.pairByIdentity()
	if err := p.checkNothingIsLost(); err != nil {
		return nil, err
	}
	merged := slices.Clone(after)
	for j, i := range p.sources {
		if i < 0 {
			continue
		}
		var err error
		if merged[j], err = mergeValue(shape.entry(i), original[i], before[i], after[j]); err != nil {
			return nil, err
		}
	}
	return merged, nil
}

func (p *pairing) pair(i, j int) { p.sources[j], p.taken[i] = i, true }

// open groups the indexes of the entries that have no partner yet.
func (p *pairing) open(groupOf func(entry any) string) (before, after map[string][]int) {
	before, after = map[string][]int{}, map[string][]int{}
	for i, entry := range p.before {
		if !p.taken[i] {
			group := groupOf(entry)
			before[group] = append(before[group], i)
		}
	}
	for j, entry := range p.after {
		if p.sources[j] < 0 {
			group := groupOf(entry)
			after[group] = append(after[group], j)
		}
	}
	return before, after
}

// spelling is the same for equal values, since fmt prints a map in the order of its keys.
func spelling(entry any) string { return fmt.Sprintf("%#v", entry) }

// pairEqual pairs the entries that did not change. Where several look alike and their number has changed, their
// looks do not say which is which. That matters unless they are stored alike too.
func (p *pairing) pairEqual() {
	before, after := p.open(spelling)
	for looks, sources := range before {
		targets := after[looks]
		isStoredAlike := !slices.ContainsFunc(sources, func(i int) bool { return !reflect.DeepEqual(p.original[i], p.original[sources[0]]) })
		if len(targets) != len(sources) && (len(targets) > len(sources) || !isStoredAlike) {
			continue
		}
		for n, j := range targets {
			p.pair(sources[n], j)
		}
	}
}

// keyOf returns what names an entry, or "" if nothing does. An entry with another key is certainly another entry.
func (p *pairing) keyOf(entry any) string {
	object, _ := entry.(Object)
	if declared := p.shape.schema.XListMapKeys; len(declared) > 0 {
		return valuesOf(object, declared...)
	}
	for _, name := range customaryKeys {
		if value := object[name]; value != nil && value != "" {
			return valuesOf(object, name)
		}
	}
	return ""
}

func valuesOf(object Object, names ...string) (text string) {
	for _, name := range names {
		text += name + "=" + spelling(object[name]) + " "
	}
	return text
}

// pairByIdentity pairs the entries that were changed, and have kept their key.
func (p *pairing) pairByIdentity() {
	before, after := p.open(func(entry any) string {
		key := p.keyOf(entry)
		if object, _ := entry.(Object); key != "" && len(p.shape.schema.XListMapKeys) == 0 {
			key += valuesOf(object, qualifiers...)
		}
		return key
	})
	for identity, sources := range before {
		if identity != "" && len(sources) == 1 && len(after[identity]) == 1 {
			p.pair(sources[0], after[identity][0])
		}
	}
}

// checkNothingIsLost fails if an entry with unknown fields has no partner, and may be one of the entries that seem new.
// An entry that was changed then looks just like one that was replaced.
func (p *pairing) checkNothingIsLost() error {
	_, seemNew := p.open(p.keyOf)
	for i, taken := range p.taken {
		if taken || len(seemNew[p.keyOf(p.before[i])]) == 0 {
			continue
		}
		entry := p.shape.entry(i)
		if lost := unknownFields(entry, p.original[i], p.before[i]); len(lost) > 0 {
			return fmt.Errorf("%s would be lost or misplaced, since %w, and its Go type lacks that field. To replace %s, add the "+
				"new entry in one write and remove the old in another. To change it, or one of several that look alike, send a JSON patch",
				lost[0], ErrAmbiguous, entry.path)
		}
	}
	return nil
}
