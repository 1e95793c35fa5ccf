package memstore

import (
	"cmp"
	"context"
	"strings"

	"github.com/google/btree"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/storage"
)

// selection is the objects that a list or a watch asks for.
type selection struct {
	key string
	storage.ListOptions
}

func newSelection(key string, options storage.ListOptions) selection {
	if options.Recursive {
		key = strings.TrimSuffix(key, "/") + "/"
	}
	return selection{key, options}
}

func (s selection) covers(key string) bool {
	return key == s.key || (s.Recursive && strings.HasPrefix(key, s.key))
}

// each visits the covered records in key order, starting at from if it is set.
func (s selection) each(records *btree.BTreeG[*Record], from string, visit func(*Record) bool) {
	records.AscendGreaterOrEqual(&Record{key: cmp.Or(from, s.key)}, func(record *Record) bool { return s.covers(record.key) && visit(record) })
}

// matches says whether a record, which may be nil, meets a selection's label and field selectors.
func (st *Storage) matches(selected selection, record *Record) (bool, error) {
	if record == nil || selected.Predicate.Empty() {
		return record != nil, nil
	}
	object, err := st.peek(record)
	if err != nil {
		return false, err
	}
	return selected.Predicate.Matches(object)
}

type unpagedKey struct{}

// Unpaged makes the lists of a request whole. The server deletes a collection page by page, and the
// deletions would push its next page out of a short history.
func Unpaged(ctx context.Context) context.Context { return context.WithValue(ctx, unpagedKey{}, true) }

// snapshot returns the records at a revision, or with 0 at the present one, and which revision that is.
func (s *Store) snapshot(revision int64, notOlderThan string) (*btree.BTreeG[*Record], int64, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.reached(notOlderThan); err != nil {
		return nil, 0, err
	}
	if revision <= 0 {
		revision = s.revision
	}
	records, err := s.at(revision)
	return records, revision, err
}

// GetList implements storage.Interface.
func (st *Storage) GetList(ctx context.Context, key string, options storage.ListOptions, out runtime.Object) error {
	selected := newSelection(key, options)
	revision, from, err := storage.ValidateListOptions(selected.key, st.Versioner(), options)
	if err != nil {
		return err
	}
	records, revision, err := From(ctx).snapshot(revision, options.ResourceVersion)
	if err != nil {
		return err
	}
	limit := options.Predicate.Limit
	if (options.ResourceVersion == "0" && from == "") || ctx.Value(unpagedKey{}) != nil {
		limit = 0 // for version 0 the server answers from its cache, whole
	}

	var items []runtime.Object
	var last string
	var remaining int64
	selected.each(records, from, func(record *Record) bool {
		if limit > 0 && int64(len(items)) == limit {
			remaining++
			return options.Predicate.Empty() // with a selector the server gives no count
		}
		var matches bool
		if matches, err = st.matches(selected, record); matches {
			var item runtime.Object
			item, err = st.read(record, record.Revision)
			items, last = append(items, item), record.key
		}
		return err == nil
	})
	if err != nil {
		return err
	}
	if err := meta.SetList(out, items); err != nil {
		return err
	}
	token, count, err := storage.PrepareContinueToken(last, selected.key, revision, limit+remaining, remaining > 0, options)
	if err != nil {
		return err
	}
	return st.Versioner().UpdateList(out, uint64(revision), token, count)
}

// reached fails if the store has not got as far as a resourceVersion.
func (s *Store) reached(resourceVersion string) error {
	revision, err := storage.APIObjectVersioner{}.ParseResourceVersion(resourceVersion)
	if err == nil && revision > uint64(s.revision) {
		err = storage.NewTooLargeResourceVersionError(revision, uint64(s.revision), 0)
	}
	return err
}
