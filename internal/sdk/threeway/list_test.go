package threeway_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/ironpool-dev/ironpool/internal/sdk/threeway"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
)

// entry is a budget if it has no key, and a taint if it has one.
type entry struct {
	Key    string `json:"key,omitempty"`
	Effect string `json:"effect,omitempty"`
	Nodes  int    `json:"nodes"`
}

type typed struct {
	Entries []entry `json:"entries"`
}

// tracked is an entry with its identity, which the server keeps in a field that the type lacks. A new entry has none.
type tracked struct {
	entry
	Future string `json:"future,omitempty"`
}

func encode(t *testing.T, entries []tracked) (whole, known threeway.Object) {
	view := typed{Entries: []entry{}}
	for _, each := range entries {
		view.Entries = append(view.Entries, each.entry)
	}
	return testenv.Must(threeway.Encoded(map[string][]tracked{"entries": entries}))(t), testenv.Must(threeway.Encoded(view))(t)
}

// editor never makes an entry look like an earlier one, nor gives one an earlier one's key.
// That would be the very edit in which that earlier entry stayed.
type editor struct {
	*rand.Rand
	hasKeys bool
	serial  int
}

func (e *editor) next() int {
	e.serial++
	return e.serial
}

func (e *editor) newEntry() tracked {
	made := tracked{entry: entry{Nodes: e.next()}}
	if e.hasKeys {
		made.Key, made.Effect = fmt.Sprint("key-", e.IntN(4)), fmt.Sprint("effect-", e.next())
	}
	return made
}

func (e *editor) step(entries []tracked) []tracked {
	if len(entries) == 0 {
		return append(entries, e.newEntry())
	}
	i, j := e.IntN(len(entries)), e.IntN(len(entries))
	switch e.IntN(4) {
	case 0:
		return slices.Delete(entries, i, i+1)
	case 1:
		return slices.Insert(entries, i, e.newEntry())
	case 2:
		entries[i].Nodes = e.next()
	default:
		entries[i], entries[j] = entries[j], entries[i]
	}
	return entries
}

func TestNoEditMisplacesOrLosesAnUnknownField(t *testing.T) {
	shape, refused := threeway.ShapeOf(&typed{}, apiextensionsv1.JSONSchemaProps{}), 0
	const seeds = 4000
	for seed := range seeds {
		e := &editor{Rand: rand.New(rand.NewPCG(uint64(seed), 0)), hasKeys: seed%2 == 0}
		var stored []tracked
		for i := range 1 + e.IntN(4) {
			stored = append(stored, e.newEntry())
			if e.IntN(3) > 0 {
				stored[i].Future = fmt.Sprint("entry-", i)
			}
		}
		edited := slices.Clone(stored)
		for range 1 + e.IntN(4) {
			edited = e.step(edited)
		}

		original, before := encode(t, stored)
		want, after := encode(t, edited)
		got, err := threeway.Merge(shape, original, before, after)
		if errors.Is(err, threeway.ErrAmbiguous) {
			refused++
			continue
		}
		require.NoError(t, err, "seed %d", seed)
		require.Equal(t, want, got, "seed %d", seed)
	}
	require.InDelta(t, seeds/4, refused, seeds/5, "some edits are not certain, and most are")
}

func TestEntriesThatLookAlike(t *testing.T) {
	shape := threeway.ShapeOf(&typed{}, apiextensionsv1.JSONSchemaProps{})
	a, b, plain, other := tracked{Future: "a"}, tracked{Future: "b"}, tracked{}, tracked{entry: entry{Nodes: 1}}
	for name, c := range map[string]struct {
		stored, edited []tracked
		isCertain      bool
	}{
		"one of two goes":             {[]tracked{a, b}, []tracked{b}, false},
		"one of two equal ones goes":  {[]tracked{a, a}, []tracked{a}, true},
		"one gets a twin":             {[]tracked{a}, []tracked{plain, a}, false},
		"both stay, and another goes": {[]tracked{other, a, b}, []tracked{a, b}, true},
	} {
		original, before := encode(t, c.stored)
		want, after := encode(t, c.edited)
		got, err := threeway.Merge(shape, original, before, after)
		if !c.isCertain {
			require.ErrorIs(t, err, threeway.ErrAmbiguous, name)
			continue
		}
		require.NoError(t, err, name)
		require.Equal(t, want, got, name)
	}
}
