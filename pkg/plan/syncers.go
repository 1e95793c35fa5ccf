package plan

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ironpool-dev/ironpool/internal/fleet/gitops"
	"github.com/ironpool-dev/ironpool/internal/fleet/input"
)

// supply is all that has a say in what Argo CD and Flux make of the pools, classes and hosts: the application, Kustomization
// or HelmRelease of each, and then what syncs, generates or feeds those. What they sync after a change is in no file of the input.
type supply struct {
	// fed has one pool, class or host for each feeder.
	fed map[gitops.Feeder]string
	// stored has the objects of each kind that has been listed.
	stored map[schema.GroupKind][]*unstructured.Unstructured
	// unread says why some feeders of a product are not known.
	unread map[gitops.Product]error
}

// doubtSyncers marks as not judged each edit or deletion of a part of the supply.
// It returns a further step for each part that has left the files, and is not where they had it.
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
	own := s.asFeeder()
	if p.in.assumed.Has(s.key()) {
		own.Namespace = ""
	}
	var fed []string
	for feeder, object := range found.fed {
		if feeder.MayBe(own) {
			fed = append(fed, object)
		}
	}
	isAdded := s.former == nil && s.stored == nil && (s.Action != Unread || p.in.base.IsWhole)
	switch unread := found.unread[gitops.SyncerOf(own.Kind)]; {
	case len(fed) > 0:
		s.NotJudged = true
		s.note("%s is synced through it, and a plan cannot tell what will be synced after this", slices.Min(fed))
	case unread != nil && !isAdded:
		s.NotJudged = true
		s.note("a pool, a class or a host may be synced through it: %s", unread)
	}
}

func (p *planner) traceSupply(ctx context.Context) (supply, error) {
	found := supply{fed: map[gitops.Feeder]string{}, stored: map[schema.GroupKind][]*unstructured.Unstructured{}, unread: map[gitops.Product]error{}}
	tracked, err := p.tracked()
	if err != nil {
		return supply{}, err
	}
	fleet := slices.Concat(slices.Collect(maps.Values(tracked))...)
	slices.SortFunc(fleet, func(a, b *unstructured.Unstructured) int { return strings.Compare(input.Describe(a), input.Describe(b)) })
	for _, object := range fleet {
		if err := p.addFeeders(ctx, found, object, input.Describe(object)); err != nil {
			return supply{}, err
		}
	}
	return found, nil
}

// addFeeders adds those of an object, and theirs in turn. fed is the pool, class or host at the end of the chain.
func (p *planner) addFeeders(ctx context.Context, found supply, object *unstructured.Unstructured, fed string) error {
	feeders, err := gitops.FeedersOf(object)
	if err != nil {
		return fmt.Errorf("%s: %w", input.Describe(object), err)
	}
	for _, feeder := range feeders {
		if found.fed[feeder] != "" {
			continue
		}
		found.fed[feeder] = fed
		if err := p.listFeeders(ctx, found, feeder.Kind); err != nil {
			return err
		}
		for _, stored := range found.stored[feeder.Kind] {
			if stored.GetName() != feeder.Name || stored.GetNamespace() != cmp.Or(feeder.Namespace, stored.GetNamespace()) {
				continue
			}
			if err := p.addFeeders(ctx, found, stored, fed); err != nil {
				return err
			}
		}
	}
	return nil
}

// listFeeders lists a kind of Argo CD's or Flux's once. A chain ends at a ConfigMap or a Secret, which a gate may not list.
func (p *planner) listFeeders(ctx context.Context, found supply, kind schema.GroupKind) error {
	product := gitops.SyncerOf(kind)
	if _, isListed := found.stored[kind]; isListed || product == "" {
		return nil
	}
	resources, err := p.resourcesOf(func(served schema.GroupKind) bool { return served == kind })
	if err != nil {
		return err
	}
	if len(resources) == 0 {
		found.stored[kind], found.unread[product] = nil, fmt.Errorf("the %s that syncs one is in another cluster", kind.Kind)
		return nil
	}
	found.stored[kind], err = p.list(ctx, resources[0], metav1.NamespaceAll)
	if apierrors.IsForbidden(err) {
		found.unread[product] = err
		return nil
	}
	return err
}

// doubtSyncers takes it that pools are synced through each application, Kustomization, HelmRelease and source of the base.
func (c comparison) doubtSyncers() {
	isFeeder := map[gitops.Feeder]bool{}
	for _, s := range c.steps {
		if s.stored == nil || gitops.SyncerOf(s.key().kind) == "" {
			continue
		}
		feeders, err := gitops.FeedersOf(s.stored)
		if err != nil {
			s.note("in the base, %s", err) // The change may be there to mend that.
		}
		for _, feeder := range append(feeders, s.asFeeder()) {
			isFeeder[feeder] = true
		}
	}
	for _, s := range c.steps {
		if isFeeder[s.asFeeder()] && s.mayChangeASync() {
			s.NotJudged = true
			s.note("only the cluster shows whether a pool, a class or a host is synced through it")
		}
	}
}

func (s *step) asFeeder() gitops.Feeder {
	key := s.key()
	return gitops.Feeder{Kind: key.kind, Namespace: key.namespace, Name: key.name}
}

// mayChangeASync says whether an object of a kind that tools read is deleted, or may get another content.
func (s *step) mayChangeASync() bool {
	kind := s.key().kind
	switch {
	case s.isAsInBase || (gitops.SyncerOf(kind) == "" && kind != configMapKind && kind != secretKind):
		return false
	case s.Action == Deleted:
		return !s.isKept
	case s.isNew():
		return true
	default:
		timing := s.changed("spec.interval", "spec.retryInterval", "spec.timeout")
		return len(s.changed("spec", "data", "stringData", "binaryData")) > len(timing)
	}
}
