package shake

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
)

// expectation is the state that an undisturbed run settles in, without what differs anyway.
type expectation struct {
	// objects are by name. Several can have the same one, once its random part is gone.
	objects map[string][]fields
	// stable are the names that every undisturbed run had. In the kinds of randomlyNamed, any other counts as random.
	stable, randomlyNamed sets.Set[string]
	// unsteady are the names of which those runs had different numbers. They are not compared at all.
	unsteady sets.Set[string]
	// random has the paths that differed between those runs, by the object's name.
	random map[string]sets.Set[string]
	// randomKeys has the maps and lists whose very keys differed, which are not compared at all.
	randomKeys map[string][]string
	ignored    []string

	randomValues []place
	// copies are the pairs of random values that were equal in each run.
	copies [][2]place
}

func expect(samples []state, ignored []string) expectation {
	e := expectation{unsteady: sets.New[string](), random: map[string]sets.Set[string]{}, randomKeys: map[string][]string{}, ignored: ignored}
	stable, all, randomlyNamed := sets.KeySet(e.normalize(samples[0])), sets.New[string](), sets.New[string]()
	for _, sample := range samples {
		names := sets.KeySet(e.normalize(sample))
		stable, all = stable.Intersection(names), all.Union(names)
	}
	for name := range all.Difference(stable) {
		kind, _, _ := strings.Cut(name, " ")
		randomlyNamed.Insert(kind)
	}
	e.stable, e.randomlyNamed = stable, randomlyNamed

	e.objects = e.normalize(samples[0])
	for _, sample := range samples[1:] {
		e.noteWhatDiffers(e.normalize(sample))
	}
	e.findRandomValues(samples)
	return e
}

func (e *expectation) noteWhatDiffers(sample map[string][]fields) {
	for name := range sets.KeySet(sample).Union(sets.KeySet(e.objects)) {
		if len(sample[name]) != len(e.objects[name]) {
			e.unsteady.Insert(name)
			continue
		}
		for i, other := range sample[name] {
			one := e.objects[name][i]
			for _, at := range differing(one, other) {
				if e.random[name] = e.random[name].Union(sets.New(at)); one[at] == "" || other[at] == "" {
					e.randomKeys[name] = append(e.randomKeys[name], parentOf(at))
				}
			}
		}
	}
}

var (
	uids      = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)
	times     = regexp.MustCompile(`\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d+)?`)
	addresses = regexp.MustCompile(`\d+(\.\d+){3}`)
	// counters follow from how many writes there have been.
	counters = regexp.MustCompile(`(?i)(generation|resourceVersion|nodePort|kubernetes.io/(revision|selected-node)|podIP|podIPs\[0\].ip)$`)
)

// normalize takes out UIDs, times, generated names and addresses, wherever they have been copied to.
func (e expectation) normalize(objects state) map[string][]fields {
	standIns, allocated := map[string]string{}, sets.New[string]()
	for i := range objects {
		object := &objects[i]
		if prefix := object.GetGenerateName(); prefix != "" && strings.HasPrefix(object.GetName(), prefix[:min(len(prefix), 58)]) {
			standIns[object.GetName()] = prefix + "<random>"
		}
		if address, _, _ := unstructured.NestedString(object.Object, "spec", "clusterIP"); strings.Contains(address, ".") {
			allocated.Insert(address)
		}
	}
	withoutIDs := func(text string) string {
		text = times.ReplaceAllString(uids.ReplaceAllString(text, "<uid>"), "<time>")
		return addresses.ReplaceAllStringFunc(text, func(address string) string {
			if allocated.Has(address) {
				return "<address>"
			}
			return address
		})
	}
	generated := replacing(standIns)
	for i := range objects {
		if object := &objects[i]; e.randomlyNamed.Has(object.GetKind()) && !e.stable.Has(withoutIDs(generated(nameOf(object)))) {
			standIns[object.GetName()] = "<random>"
		}
	}
	withoutNames := replacing(standIns)

	byName := map[string][]fields{}
	for i := range objects {
		flat := fields{}
		for at, value := range fieldsOf(&objects[i]) {
			if strings.HasSuffix(at, ".observedGeneration") {
				flat[withoutIDs(withoutNames(at))] = map[bool]string{true: "current", false: "stale"}[value == fmt.Sprint(objects[i].GetGeneration())]
			} else if !counters.MatchString(at) && at != "spec.nodeName" {
				flat[withoutIDs(withoutNames(at))] = withoutIDs(withoutNames(value))
			}
		}
		name := withoutIDs(withoutNames(nameOf(&objects[i])))
		byName[name] = append(byName[name], flat)
	}
	for _, alike := range byName {
		slices.SortFunc(alike, func(a, b fields) int { return strings.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
	}
	return byName
}

// replacing tries the longer texts first, since a name may begin with another. A stand-in may itself have a name in it, so it goes on until none is left.
func replacing(standIns map[string]string) func(string) string {
	var pairs []string
	for _, text := range slices.SortedFunc(maps.Keys(standIns), func(a, b string) int { return len(b) - len(a) }) {
		pairs = append(pairs, text, standIns[text])
	}
	replacer := strings.NewReplacer(pairs...)
	return func(text string) string {
		// Names are generated from generated names only a few levels deep.
		for range 3 {
			text = replacer.Replace(text)
		}
		return text
	}
}

// differences tells how a state differs from the expected one.
func (e expectation) differences(objects state) (all []difference) {
	found := e.normalize(objects)
	for _, name := range sets.List(sets.KeySet(found).Union(sets.KeySet(e.objects))) {
		switch got, want := found[name], e.objects[name]; {
		case e.unsteady.Has(name):
			continue
		case len(want) == 0:
			all = append(all, difference{object: name, text: name + " is there, and should not be"})
		case len(got) == 0:
			all = append(all, difference{object: name, text: name + " is missing"})
		case len(got) != len(want):
			all = append(all, difference{object: name, text: fmt.Sprintf("%s is there %d times, and not %d", name, len(got), len(want))})
		default:
			all = append(all, e.unmatched(name, got, want)...)
		}
	}
	return all
}

// unmatched pairs each object with the expected one that is most like it, and tells what differs then.
func (e expectation) unmatched(name string, got, want []fields) (all []difference) {
	meaningful := func(a, b fields) []string {
		return slices.DeleteFunc(differing(a, b), func(at string) bool {
			// A random value must still be there.
			isRandom := e.random[name].Has(at) && a[at] != ""
			return isRandom || isWithin(at, e.ignored) || isWithin(at, e.randomKeys[name])
		})
	}
	left := slices.Clone(want)
	for _, object := range got {
		closest := 0
		for i := range left {
			if len(meaningful(object, left[i])) < len(meaningful(object, left[closest])) {
				closest = i
			}
		}
		for _, at := range meaningful(object, left[closest]) {
			all = append(all, difference{name, at, fmt.Sprintf("%s: %s is %s, and not %s", name, at, object.show(at), left[closest].show(at))})
		}
		left = slices.Delete(left, closest, closest+1)
	}
	return all
}

// parentOf returns the list that a path leads into, or else the map that its last key is in. A spec or a status is never that.
func parentOf(at string) string {
	if list, _, isInList := strings.Cut(at, "["); isInList {
		return list
	}
	if parent := at[:max(0, strings.LastIndex(at, "."))]; !slices.Contains([]string{"", "metadata", "spec", "status"}, parent) {
		return parent
	}
	return at
}
