package plan

import (
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ironpool-dev/ironpool/internal/fleet/gitops"
	"github.com/ironpool-dev/ironpool/internal/fleet/input"
)

// doubtSyncer does not judge an edit or a deletion of an application, a Kustomization or a HelmRelease that syncs a pool, a class or a host.
// What it would sync afterwards is in no file of the input.
func (p *planner) doubtSyncer(s *step) error {
	if !gitops.IsSyncer(s.key().kind) || !s.losesItsSpec() {
		return nil
	}
	syncer := s.key()
	if p.in.assumed.Has(syncer) {
		syncer.namespace = ""
	}
	tracked, err := p.tracked()
	synced := sets.New[string]()
	for _, objects := range tracked {
		for _, object := range objects {
			if gitops.Syncs(syncer.kind, syncer.namespace, syncer.name, object) {
				synced.Insert(input.Describe(object))
			}
		}
	}
	if synced.Len() > 0 {
		s.NotJudged = true
		s.note("it syncs %d pools, classes or hosts, such as %s, and a plan cannot tell what it will sync after this", synced.Len(), sets.List(synced)[0])
	}
	return err
}

// losesItsSpec says whether an object is deleted, or may get another spec.
func (s *step) losesItsSpec() bool {
	switch s.Action {
	case Deleted:
		return !s.isKept
	case Unread:
		return true
	default:
		// These say only when it syncs.
		return len(s.changed("spec")) > len(s.changed("spec.interval", "spec.retryInterval", "spec.timeout"))
	}
}
