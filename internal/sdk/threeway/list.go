package threeway

import (
	"fmt"
	"reflect"
	"slices"
)

// customaryKeys are the fields that name an entry in our kinds' lists whose schemas declare no key.
var customaryKeys = []string{"uid", "jobID", "key", "name", "deviceName", "subnetRef", "hostType", "mac", "type"}

// pairing works out which entry of a list before an edit has become which entry after it.
type pairing struct {
	shape         Shape
	before, after []any
	// sources has the index in before of each entry in after, or -1 for a new one.
	sources []int
	taken   []bool
}

func mergeList(shape Shape, original, before, after []any) ([]any, error) {
	p := &pairing{shape, before, after, slices.Repeat([]int{-1}, len(after)), make([]bool, len(before))}
	p.pairEqual()
	p.pairByKey()
	p.pairByPlace()
	if err := p.checkNothingIsLost(original); err != nil {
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

// pairEqual pairs the entries that did not change. Where several look alike and their number has changed,
// their looks do not say which is which, so only those that are still in their places are paired.
func (p *pairing) pairEqual() {
	before, after := p.open(spelling)
	for looks, sources := range before {
		targets := after[looks]
		if len(targets) == len(sources) || len(sources) == 1 && len(targets) > 0 {
			for n, i := range sources {
				p.pair(i, targets[n])
			}
			continue
		}
		if len(p.after) < len(p.before) {
			continue // One of them may be the entry that was removed.
		}
		for _, j := range targets {
			if _, inPlace := slices.BinarySearch(sources, j); inPlace {
				p.pair(j, j)
			}
		}
	}
}

// keyOf returns what names an entry, or "" if nothing does.
func (p *pairing) keyOf(entry any) string {
	object, _ := entry.(Object)
	var key []any
	for _, name := range p.shape.schema.XListMapKeys {
		key = append(key, object[name])
	}
	if key != nil {
		return spelling(key)
	}
	for _, name := range customaryKeys {
		if value, has := object[name]; has {
			return spelling(value)
		}
	}
	return ""
}

func (p *pairing) pairByKey() {
	before, after := p.open(p.keyOf)
	for key, sources := range before {
		if key != "" && len(sources) == 1 && len(after[key]) == 1 {
			p.pair(sources[0], after[key][0])
		}
	}
}

// pairByPlace pairs entries that were changed where they stand. Between two entries that are paired already,
// there must be as many as before, and each must be more like its old self than like any other.
func (p *pairing) pairByPlace() {
	before, after := p.open(p.keyOf)
	for start := 0; start < len(p.after); start++ {
		if p.sources[start] >= 0 {
			continue
		}
		end := start
		for end < len(p.after) && p.sources[end] < 0 {
			end++
		}
		first := 0
		if start > 0 {
			first = p.sources[start-1] + 1
		}
		if p.isGap(first, first+end-start) {
			for j := start; j < end; j++ {
				i, key := first+j-start, p.keyOf(p.after[j])
				if p.keyOf(p.before[i]) == key && p.areNearest(i, j, before[key], after[key]) {
					p.pair(i, j)
				}
			}
		}
		start = end
	}
}

// isGap says whether exactly the entries from first up to end have no partner, and the next one has.
func (p *pairing) isGap(first, end int) bool {
	if end > len(p.before) || slices.Contains(p.taken[first:end], true) {
		return false
	}
	return end == len(p.before) || p.taken[end]
}

func (p *pairing) areNearest(i, j int, otherSources, otherTargets []int) bool {
	shared := sharedFields(p.before[i], p.after[j])
	for _, other := range otherSources {
		if other != i && sharedFields(p.before[other], p.after[j]) >= shared {
			return false
		}
	}
	for _, other := range otherTargets {
		if other != j && sharedFields(p.before[i], p.after[other]) >= shared {
			return false
		}
	}
	return true
}

func sharedFields(x, y any) (count int) {
	first, _ := x.(Object)
	second, _ := y.(Object)
	for name, value := range first {
		if reflect.DeepEqual(value, second[name]) {
			count++
		}
	}
	return count
}

// checkNothingIsLost fails if an entry with unknown fields has no partner, and may be one of the entries that seem new.
func (p *pairing) checkNothingIsLost(original []any) error {
	if !slices.Contains(p.sources, -1) || len(p.shape.schema.XListMapKeys) > 0 {
		return nil // An entry with no partner was certainly removed.
	}
	for i, taken := range p.taken {
		if taken {
			continue
		}
		if lost := unknownFields(p.shape.entry(i), original[i], p.before[i]); len(lost) > 0 {
			return fmt.Errorf("%s would be lost: this client does not know that field, and cannot tell whether %s was changed or removed. "+
				"Change one entry of the list at a time, or remove the entry in an update of its own", lost[0], p.shape.entry(i).path)
		}
	}
	return nil
}
