package shake

import (
	"fmt"
	"maps"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
)

// These verdicts see what a state that looks right does not show.

// judgeHistory looks at what has happened since the last state that was judged.
func (r *run) judgeHistory(number int, now state) error {
	from := len(r.states) - 1
	if from >= 0 && r.states[from] == nil {
		from--
	}
	expected := r.expected[number]
	if from >= 0 {
		if err := r.faultIn("deleted", "the controller deleted "+during(number)+" what it does not delete with nothing disturbed", r.lost(from, number)); err != nil {
			return err
		}
		if err := r.faultIn("replaced", "a random value was replaced "+during(number)+", which with nothing disturbed stays", r.replaced(from, number, now)); err != nil {
			return err
		}
	}
	return r.faultIn("unequal", "two random values differed "+during(number)+", which with nothing disturbed are equal", expected.unequal(now))
}

// lost returns the objects that were there after one step, and that the controller has deleted though they should outlast another.
func (r *run) lost(from, to int) (lost []difference) {
	deleted := r.controller.deletedUIDs()
	for _, object := range r.states[from] {
		if !deleted.Has(object.GetUID()) {
			continue
		}
		isDeletedAnyway := slices.ContainsFunc(r.samples, func(sample outcome) bool {
			return slices.ContainsFunc(counterparts(sample.states[from], &object), func(other unstructured.Unstructured) bool {
				later := sample.states[to].find(nameOf(&other))
				return later == nil || later.GetUID() != other.GetUID() || later.GetDeletionTimestamp() != nil
			})
		})
		if !isDeletedAnyway {
			lost = append(lost, difference{at: object.GetKind(), text: nameOf(&object)})
		}
	}
	return lost
}

// counterparts returns the object of the same name in another run. If names are random, it may be any of its kind.
func counterparts(in state, object *unstructured.Unstructured) state {
	if same := in.find(nameOf(object)); same != nil {
		return state{*same}
	}
	return slices.DeleteFunc(slices.Clone(in), func(other unstructured.Unstructured) bool { return other.GetKind() != object.GetKind() })
}

// replaced returns the random values that have changed between two steps, though in no undisturbed run they do.
func (r *run) replaced(from, to int, now state) (replaced []difference) {
	for _, each := range r.expected[to].randomValues {
		hasChanged := func(before, after state) bool { return each.in(before) != each.in(after) }
		if hasChanged(r.states[from], now) && !slices.ContainsFunc(r.samples, func(sample outcome) bool { return hasChanged(sample.states[from], sample.states[to]) }) {
			replaced = append(replaced, difference{each.object, each.at, each.String()})
		}
	}
	return replaced
}

// place is a field of an object whose name is the same in every run.
type place struct{ object, at string }

func (p place) String() string { return p.object + ": " + p.at }

func (p place) in(objects state) string {
	if object := objects.find(p.object); object != nil {
		return fieldsOf(object)[p.at]
	}
	return ""
}

var plainNumber = regexp.MustCompile(`^\d{0,13}$`)

// findRandomValues notes the values that differ between the undisturbed runs, and which of them are copies of each other.
func (e *expectation) findRandomValues(samples []state) {
	firstWith := map[string]place{}
	for _, name := range slices.Sorted(maps.Keys(e.random)) {
		for _, at := range sets.List(e.random[name]) {
			each := place{name, at}
			var values []string
			for _, sample := range samples {
				values = append(values, each.in(sample))
			}
			// A number that short is a time or a version, which may rightly move on.
			if slices.ContainsFunc(values, plainNumber.MatchString) || isWithin(at, e.ignored) {
				continue
			}
			e.randomValues = append(e.randomValues, each)
			all := fmt.Sprintf("%q", values)
			if original, isCopy := firstWith[all]; isCopy {
				e.copies = append(e.copies, [2]place{original, each})
				continue
			}
			firstWith[all] = each
		}
	}
}

func (e expectation) unequal(now state) (unequal []difference) {
	for _, pair := range e.copies {
		if pair[0].in(now) != pair[1].in(now) {
			unequal = append(unequal, difference{pair[1].object, pair[1].at, fmt.Sprintf("%s, and %s", pair[0], pair[1])})
		}
	}
	return unequal
}
