// Package memstore stands in for etcd and the watch cache: revisions, snapshots and watches, in memory.
// Like etcd it holds encoded bytes. It knows nothing of validation or of clients.
package memstore

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/google/btree"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/clock"
)

const (
	// firstRevision is well above 1, which on a real server is no object's and too old to watch from.
	firstRevision = 100
	// decodedPast is how many changes back a replaced record stays decoded, for watchers that are a little behind.
	decodedPast = 64
	// maxPastBytes bounds the replaced records that the history keeps, and that one watcher has yet to send.
	maxPastBytes = 64 << 20
)

// Store is one cluster's objects.
type Store struct {
	clock   clock.PassiveClock // nil leaves the server's stamps
	maxPast int

	serial atomic.Uint32

	mu        sync.Mutex
	records   *btree.BTreeG[*Record]
	revision  int64
	past      []Change // the latest, one per revision
	pastBytes int
	watchers  map[*watcher]struct{}
	followers []func(Change)
	// probe is what a lookup compares the records with. A new one each time would be most of the lookup's cost.
	probe Record
}

// Change has no Old record for a create, and no Current one for a delete.
type Change struct {
	Old, Current *Record

	key      string
	revision int64
}

// New returns an empty store that remembers its last history changes. clock may be nil.
func New(clock clock.PassiveClock, history int) *Store {
	return &Store{
		clock:    clock,
		maxPast:  history,
		revision: firstRevision,
		records:  btree.NewG(16, func(a, b *Record) bool { return a.key < b.key }),
		watchers: map[*watcher]struct{}{},
	}
}

// Key is where an object is in a store, as in etcd. With no name it is the prefix of many.
func Key(resource schema.GroupResource, namespace, name string) string {
	return path.Join("/", resource.Group, resource.Resource, namespace, name)
}

type storeKey struct{}

// WithStore says which store a request is for. That lets every store share the registries of the built-in kinds.
func WithStore(ctx context.Context, store *Store) context.Context {
	return context.WithValue(ctx, storeKey{}, store)
}

// From returns the store that a request is for, or nil.
func From(ctx context.Context) *Store {
	store, _ := ctx.Value(storeKey{}).(*Store)
	return store
}

// Serial returns 1, and then each next number.
func (s *Store) Serial() uint32 { return s.serial.Add(1) }

// Revision is that of the last change.
func (s *Store) Revision() int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.revision
}

// Touch gives the object at a key a new revision and changes nothing in it, if there is one.
func (s *Store) Touch(key string) {
	for old := s.Get(key); old != nil && !s.swap(key, old, old.clone()); {
		old = s.Get(key)
	}
}

// Get returns the record at a key, or nil.
func (s *Store) Get(key string) *Record {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.get(key)
}

// All returns the records of a resource, in the order of their keys.
func (s *Store) All(resource schema.GroupResource) []*Record { return s.In(resource, "") }

// In is All for one namespace.
func (s *Store) In(resource schema.GroupResource, namespace string) []*Record {
	return s.Where(resource, namespace, func(*Record) bool { return true })
}

// Where is In for the records that are wanted. isWanted is called with the store locked, so it may not use the store.
func (s *Store) Where(resource schema.GroupResource, namespace string, isWanted func(*Record) bool) (found []*Record) {
	prefix := Key(resource, namespace, "") + "/"
	s.mu.Lock()
	defer s.mu.Unlock()
	s.probe.key = prefix
	s.records.AscendGreaterOrEqual(&s.probe, func(record *Record) bool {
		covered := strings.HasPrefix(record.key, prefix)
		if covered && isWanted(record) {
			found = append(found, record)
		}
		return covered
	})
	return found
}

// Plant stores a record that no server has checked, and returns its revision, or 0 if its key is taken.
// The record is copied, so that one can be planted in many stores.
func (s *Store) Plant(record *Record) int64 {
	planted := record.clone()
	if !s.swap(planted.key, nil, planted) {
		return 0
	}
	return planted.Revision
}

// Follow tells follower of every record there is, and then of every change. It is called with the
// store locked, so it must be quick and may not use the store.
func (s *Store) Follow(follower func(Change)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.records.Ascend(func(record *Record) bool {
		follower(Change{Current: record})
		return true
	})
	s.followers = append(s.followers, follower)
}

// Atomically makes all of write's changes to one object show as a single change, or none if it fails.
// write works on a copy of the store, and runs again if the object changes meanwhile.
func (s *Store) Atomically(ctx context.Context, dryRun bool, write func(context.Context) error) error {
	for {
		s.mu.Lock()
		draft := New(s.clock, s.maxPast+2)
		draft.records, draft.revision = s.records.Clone(), s.revision
		s.mu.Unlock()
		if err := write(WithStore(ctx, draft)); err != nil || dryRun || len(draft.past) == 0 {
			return err
		}
		first, last := draft.past[0], draft.past[len(draft.past)-1]
		if s.swap(first.key, first.Old, last.Current) {
			return nil
		}
	}
}

func (s *Store) get(key string) *Record {
	s.probe.key = key
	found, _ := s.records.Get(&s.probe)
	return found
}

// swap replaces old with current, unless the key holds something else by now. Either may be nil.
// It gives current its revision.
func (s *Store) swap(key string, old, current *Record) bool {
	_, swapped := s.swapAt(key, old, current)
	return swapped
}

func (s *Store) swapAt(key string, old, current *Record) (revision int64, swapped bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.get(key) != old {
		return 0, false
	}
	s.revision++
	if current == nil {
		s.records.Delete(&Record{key: key})
	} else {
		current.Revision = s.revision
		s.records.ReplaceOrInsert(current)
	}
	change := Change{Old: old, Current: current, key: key, revision: s.revision}
	s.remember(change)
	for w := range s.watchers {
		w.offer(change)
	}
	for _, follower := range s.followers {
		follower(change)
	}
	return s.revision, true
}

func (s *Store) remember(change Change) {
	s.past, s.pastBytes = append(s.past, change), s.pastBytes+change.Old.size()
	if aged := len(s.past) - 1 - decodedPast; aged >= 0 && s.past[aged].Old != nil {
		s.past[aged].Old.forget()
	}
	for len(s.past) > s.maxPast || s.pastBytes > maxPastBytes {
		s.pastBytes -= s.past[0].Old.size()
		s.past[0] = Change{}
		s.past = s.past[1:]
	}
}

// since returns the changes after a revision.
func (s *Store) since(revision int64) ([]Change, error) {
	oldest := s.revision - int64(len(s.past))
	if revision < oldest {
		return nil, apierrors.NewResourceExpired(fmt.Sprintf("too old resource version: %d (%d)", revision, oldest))
	}
	return s.past[min(revision, s.revision)-oldest:], nil
}

// at returns a snapshot of the records as they were at a revision.
func (s *Store) at(revision int64) (*btree.BTreeG[*Record], error) {
	later, err := s.since(revision)
	if err != nil {
		return nil, err
	}
	snapshot := s.records.Clone()
	for _, change := range slices.Backward(later) {
		if change.Old == nil {
			snapshot.Delete(&Record{key: change.key})
		} else {
			snapshot.ReplaceOrInsert(change.Old)
		}
	}
	return snapshot, nil
}
