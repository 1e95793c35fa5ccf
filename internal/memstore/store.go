// Package memstore stands in for etcd and the watch cache: revisions, snapshots and watches, in memory.
// It knows nothing of validation or of clients.
package memstore

import (
	"fmt"
	"slices"
	"strconv"
	"sync"

	"github.com/google/btree"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/clock"
)

// firstRevision is well above 1, which on a real server is no object's and too old to watch from.
const firstRevision = 100

// Store is one cluster's objects. A stored object is never changed, only replaced.
type Store struct {
	clock   clock.PassiveClock // nil leaves the server's stamps
	maxPast int

	mu       sync.Mutex
	objects  *btree.BTreeG[entry]
	revision int64
	past     []change // the latest, one per revision
	watchers map[*watcher]struct{}
	// empties are the metadata fields, by key, that etcd would hold empty, as after an apply that removes
	// the last label. No client sees them, but the write that drops them is no no-op.
	empties map[string][]string
}

type entry struct {
	key    string
	object *unstructured.Unstructured
}

// change has no old object for a create, and no current one for a delete.
type change struct {
	key          string
	revision     int64
	old, current *unstructured.Unstructured
}

// New returns an empty store that remembers its last history changes. clock may be nil.
func New(clock clock.PassiveClock, history int) *Store {
	return &Store{
		clock: clock, maxPast: history, revision: firstRevision,
		objects:  btree.NewG(16, func(a, b entry) bool { return a.key < b.key }),
		watchers: map[*watcher]struct{}{},
		empties:  map[string][]string{},
	}
}

// Plant stores an object as it is, and reports whether its key was free.
func (s *Store) Plant(key string, object *unstructured.Unstructured) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.get(key) != nil {
		return false
	}
	s.commit(key, nil, object)
	return true
}

func (s *Store) get(key string) *unstructured.Unstructured {
	found, _ := s.objects.Get(entry{key: key})
	return found.object
}

func (s *Store) commit(key string, old, current *unstructured.Unstructured) {
	s.revision++
	delete(s.empties, key)
	if current == nil {
		s.objects.Delete(entry{key: key})
	} else {
		current.SetResourceVersion(formatRevision(s.revision))
		s.objects.ReplaceOrInsert(entry{key, current})
	}
	c := change{key, s.revision, old, current}
	if s.past = append(s.past, c); len(s.past) > s.maxPast {
		s.past[0] = change{}
		s.past = s.past[1:]
	}
	for w := range s.watchers {
		w.offer(c)
	}
}

// since returns the changes after a revision.
func (s *Store) since(revision int64) ([]change, error) {
	oldest := s.revision - int64(len(s.past))
	if revision < oldest {
		return nil, apierrors.NewResourceExpired(fmt.Sprintf("too old resource version: %d (%d)", revision, oldest))
	}
	return s.past[min(revision, s.revision)-oldest:], nil
}

// at returns the objects as they were at a revision.
func (s *Store) at(revision int64) (*btree.BTreeG[entry], error) {
	later, err := s.since(revision)
	if err != nil || len(later) == 0 {
		return s.objects, err
	}
	snapshot := s.objects.Clone()
	for _, c := range slices.Backward(later) {
		if c.old == nil {
			snapshot.Delete(entry{key: c.key})
		} else {
			snapshot.ReplaceOrInsert(entry{c.key, c.old})
		}
	}
	return snapshot, nil
}

func formatRevision(revision int64) string { return strconv.FormatInt(revision, 10) }
