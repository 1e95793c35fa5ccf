package plan

import (
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ironpool-dev/ironpool/internal/fleet/gitops"
)

// doubtSyncers marks as not judged each edit or deletion of a part of the supply, since what will be synced afterwards is in
// no file of the input. It returns a further step for each part that has left the files, and is not where they had it.
func (p *planner) doubtSyncers(ctx context.Context, steps []*step) (more []*step) {
	trace, unseen := once(ctx, p.traceSupply), p.leftUnseen(steps)
	for _, s := range slices.Concat(steps, unseen) {
		if !s.mayChangeASync() {
			continue
		}
		found, err := trace()
		// A role that is confined to some namespaces can still plan their ConfigMaps and Secrets.
		if apierrors.IsForbidden(err) && gitops.SyncerOf(s.key().kind) == "" {
			continue
		}
		s.fail(err)
		p.doubtFeeder(found, s)
	}
	return slices.DeleteFunc(unseen, func(s *step) bool { return !s.NotJudged && len(s.Errors) == 0 })
}

func (p *planner) doubtFeeder(found supply, s *step) {
	own := asFeeder(s.key())
	if p.in.assumed.Has(s.key()) {
		own = own.Anywhere()
	}
	isAdded := s.former == nil && s.stored == nil && (s.Action != Unread || p.in.base.IsWhole)
	switch fed, broken := found.fedBy(own), found.broken[gitops.SyncerOf(own.Kind)]; {
	case fed != "":
		s.NotJudged = true
		s.note("%s is synced through it, and a plan cannot tell what will be synced after this", fed)
	case broken != nil && !isAdded:
		s.NotJudged = true
		s.note("whether a pool, a class or a host is synced through it is not known: %s", broken)
	}
}

// doubtSyncers takes it that pools are synced through each application, Kustomization, HelmRelease and source of the base.
// It goes by kind and name, since a tool may supply the namespace.
func (c comparison) doubtSyncers() {
	feeders := sets.New[gitops.Feeder]()
	for _, s := range c.steps {
		if s.stored == nil || gitops.SyncerOf(s.key().kind) == "" {
			continue
		}
		its, err := gitops.FeedersOf(s.stored)
		if err != nil {
			s.note("in the base, %s", err) // The change may be there to mend that.
		}
		for _, feeder := range append(its, asFeeder(s.key())) {
			feeders.Insert(feeder.Anywhere())
		}
	}
	for _, s := range c.steps {
		if feeders.Has(asFeeder(s.key()).Anywhere()) && s.mayChangeASync() {
			s.NotJudged = true
			s.note("only the cluster shows whether a pool, a class or a host is synced through it")
		}
	}
}

// mayChangeASync says whether an object of a kind that tools read is deleted, or may get another content.
func (s *step) mayChangeASync() bool {
	kind := s.key().kind
	switch {
	case s.isAsInBase || (gitops.SyncerOf(kind) == "" && kind != configMapKind && kind != secretKind):
		return false
	case s.Action == Deleted:
		return !s.isKept
	case s.isNew() || s.applied == nil:
		return true
	default:
		timing := s.changed("spec.interval", "spec.retryInterval", "spec.timeout")
		return len(s.changed("spec", "data", "stringData", "binaryData")) > len(timing)
	}
}
