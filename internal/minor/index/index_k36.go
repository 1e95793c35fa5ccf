//go:build ignore

// Package index makes and reads an informer's indexes, which in client-go 0.36 are not typed.
package index

import "k8s.io/client-go/tools/cache"

type (
	// Indexers are what an informer's AddIndexers takes.
	Indexers[T any] = cache.Indexers
	// Indexer is what its GetIndexer returns.
	Indexer[T any] = cache.Indexer
)

// Of returns an index for each function, which gives an object's key in it.
func Of[T any](keys map[string]func(T) string) Indexers[T] {
	indexers := cache.Indexers{}
	for name, keyOf := range keys {
		indexers[name] = func(object any) ([]string, error) { return []string{keyOf(object.(T))}, nil }
	}
	return indexers
}

// By returns the objects that have a key in an index.
func By[T any](indexer Indexer[T], name, key string) ([]T, error) {
	found, err := indexer.ByIndex(name, key)
	objects := make([]T, len(found))
	for i, object := range found {
		objects[i] = object.(T)
	}
	return objects, err
}
