package memstore

import (
	"cmp"
	"context"
	"strings"

	"github.com/google/btree"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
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

// each visits the covered objects in key order, starting at from if it is set.
func (s selection) each(objects *btree.BTreeG[entry], from string, visit func(entry) bool) {
	objects.AscendGreaterOrEqual(entry{key: cmp.Or(from, s.key)}, func(e entry) bool { return s.covers(e.key) && visit(e) })
}

// GetList implements storage.Interface.
func (st Storage) GetList(ctx context.Context, key string, options storage.ListOptions, out runtime.Object) error {
	selected := newSelection(key, options)
	revision, from, err := storage.ValidateListOptions(selected.key, st.Versioner(), options)
	if err != nil {
		return err
	}
	s := storeOf(ctx)
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.reached(options.ResourceVersion); err != nil {
		return err
	}
	revision = cmp.Or(revision, s.revision)
	objects, err := s.at(revision)
	if err != nil {
		return err
	}

	list, limit := out.(*unstructured.UnstructuredList), options.Predicate.Limit
	if options.ResourceVersion == "0" && from == "" {
		limit = 0 // the server answers from its cache, whole
	}
	var last string
	var remaining int64
	selected.each(objects, from, func(e entry) bool {
		if limit > 0 && int64(len(list.Items)) == limit {
			remaining++
			return options.Predicate.Empty() // with a selector the server gives no count
		}
		var matches bool
		if matches, err = options.Predicate.Matches(e.object); matches {
			list.Items, last = append(list.Items, *e.object.DeepCopy()), e.key
		}
		return err == nil
	})
	if err != nil {
		return err
	}
	token, count, err := storage.PrepareContinueToken(last, selected.key, revision, limit+remaining, remaining > 0, options)
	if err != nil {
		return err
	}
	return st.Versioner().UpdateList(list, uint64(revision), token, count)
}

// reached fails if the store has not got as far as a resourceVersion.
func (s *Store) reached(resourceVersion string) error {
	revision, err := storage.APIObjectVersioner{}.ParseResourceVersion(resourceVersion)
	if err == nil && revision > uint64(s.revision) {
		err = storage.NewTooLargeResourceVersionError(revision, uint64(s.revision), 0)
	}
	return err
}
