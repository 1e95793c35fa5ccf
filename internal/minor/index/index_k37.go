// Package index makes and reads an informer's indexes, which are typed from client-go 0.37 on.
package index

import "k8s.io/client-go/tools/cache"

type (
	// Indexers are what an informer's AddTypedIndexers takes.
	Indexers[T cache.Object] = cache.TypedIndexers[T]
	// Indexer is what its GetTypedIndexer returns.
	Indexer[T cache.Object] = cache.TypedIndexer[T]
)

// Of returns an index for each function, which gives an object's key in it.
func Of[T cache.Object](keys map[string]func(T) string) Indexers[T] {
	indexers := Indexers[T]{}
	for name, keyOf := range keys {
		indexers[name] = func(object T) ([]string, error) { return []string{keyOf(object)}, nil }
	}
	return indexers
}

// By returns the objects that have a key in an index.
func By[T cache.Object](indexer Indexer[T], name, key string) ([]T, error) {
	return indexer.ByTypedIndex(name, key)
}
