// Package collector stands in for two loops of kube-controller-manager on a memserver: the garbage
// collector and the namespace controller.
package collector

import (
	"sync"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ironpool-dev/ironpool/internal/server/memstore"
)

// graph is every object, and who owns it.
type graph struct {
	mu         sync.Mutex
	objects    map[types.UID]*memstore.Record
	dependents map[types.UID]sets.Set[types.UID]
	contents   map[string]sets.Set[types.UID] // by namespace
	namespaces map[string]types.UID
	// protected are the deleted claims and volumes that wait for their users to go.
	protected sets.Set[types.UID]
}

// apply records a change, and returns the objects that it may give work.
func (g *graph) apply(change memstore.Change) (affected []types.UID) {
	g.mu.Lock()
	defer g.mu.Unlock()
	old, current := change.Old, change.Current
	if old != nil {
		delete(g.objects, old.UID)
		g.protected.Delete(old.UID)
		leave(g.contents, old.Namespace, old.UID)
		for _, owner := range old.Owners {
			leave(g.dependents, owner.UID, old.UID)
			affected = append(affected, owner.UID)
		}
	}
	if current == nil {
		if old.Resource == namespaces.GroupResource() {
			delete(g.namespaces, old.Name)
		}
		if old.Resource == pods || old.Resource == claims {
			affected = append(affected, g.protected.UnsortedList()...)
		}
		return append(append(affected, g.namespaces[old.Namespace]), g.dependents[old.UID].UnsortedList()...)
	}
	g.objects[current.UID] = current
	if protectionOf(current) != "" {
		g.protected.Insert(current.UID)
	}
	join(g.contents, current.Namespace, current.UID)
	for _, owner := range current.Owners {
		join(g.dependents, owner.UID, current.UID)
	}
	if current.Resource == namespaces.GroupResource() {
		g.namespaces[current.Name] = current.UID
	}
	if current.Deleting {
		affected = append(affected, g.dependents[current.UID].UnsortedList()...)
	}
	return append(affected, current.UID)
}

func join[K comparable](index map[K]sets.Set[types.UID], key K, member types.UID) {
	if index[key] == nil {
		index[key] = sets.New[types.UID]()
	}
	index[key].Insert(member)
}

func leave[K comparable](index map[K]sets.Set[types.UID], key K, member types.UID) {
	if index[key].Delete(member); len(index[key]) == 0 {
		delete(index, key)
	}
}

func (g *graph) get(uid types.UID) *memstore.Record {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.objects[uid]
}

func (g *graph) dependentsOf(owner types.UID) []*memstore.Record {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.records(g.dependents[owner])
}

func (g *graph) contentsOf(namespace string) []*memstore.Record {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.records(g.contents[namespace])
}

func (g *graph) records(uids sets.Set[types.UID]) (found []*memstore.Record) {
	for uid := range uids {
		found = append(found, g.objects[uid])
	}
	return found
}
