package plan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ironpool-dev/ironpool/internal/fleet/decision"
	"github.com/ironpool-dev/ironpool/internal/fleet/gitops"
	"github.com/ironpool-dev/ironpool/internal/fleet/input"
)

// findDeleted returns a step for each stored object that has left the files.
func (p *planner) findDeleted(ctx context.Context) (steps []*step, err error) {
	for _, former := range p.in.left() {
		t, err := p.locate(ctx, former)
		if errors.Is(err, errNotServed) {
			continue
		}
		if err != nil {
			return nil, err
		}
		if p.planned[keyOf(t.file)] != nil {
			continue // It has only lost or gained a namespace that its kind does not have.
		}
		s := &step{Entry: newEntry(t.file), former: t.file}
		s.stored, err = orNil(t.on(p.dynamic).Get(ctx, s.Name, metav1.GetOptions{}))
		if apierrors.IsForbidden(err) && !input.IsOurs(former) {
			s.stored, s.unread, err = t.file, err, nil // Its effects are read from other objects.
		}
		if err != nil {
			return nil, fmt.Errorf("read %s, which has left the files: %w", s.Object(), err)
		}
		if s.stored == nil {
			continue
		}
		keeper, err := keeperOf(s.stored, s.former, p.options.fieldManager())
		if err != nil {
			return nil, err
		}
		if s.Action, s.isKept = Deleted, keeper != ""; s.isKept {
			s.note("it has left the files, but %s keeps it on the cluster", keeper)
		} else {
			p.planned[s.key()] = s
		}
		if isOnlyAppliedBy(s.stored, p.options.fieldManager()) && !s.isKept {
			s.note("ironpool apply prunes nothing, so it stays until you delete it")
		}
		steps = append(steps, s)
	}
	return steps, nil
}

// leftUnseen returns a step for each object that has left the files and has none, since it is not where they had it.
func (p *planner) leftUnseen(steps []*step) (unseen []*step) {
	hasStep := sets.New[objectKey]()
	for _, s := range steps {
		hasStep.Insert(s.key())
	}
	for _, former := range p.in.left() {
		if !hasStep.Has(keyOf(former)) {
			s := &step{Entry: newEntry(former), former: former}
			s.Action, unseen = Deleted, append(unseen, s)
		}
	}
	return unseen
}

// isOnlyAppliedBy says that a stored object has a manager's apply, and no mark of a tool that would prune it.
func isOnlyAppliedBy(stored *unstructured.Unstructured, manager string) bool {
	entries := stored.GetManagedFields()
	return len(gitops.TrackersOf(stored)) == 0 &&
		slices.ContainsFunc(entries, func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == manager }) &&
		!slices.ContainsFunc(entries, func(entry metav1.ManagedFieldsEntry) bool { return gitops.ProductOf(entry.Manager) != "" })
}

// findAbsent stands in for a base. It returns a step for each pool, class and host that the input lacks, though
// the input's own release, application or Kustomization tracks it. That tool would prune it, if the input is all of its files.
func (p *planner) findAbsent(given []*step) (steps []*step, err error) {
	tracked, err := p.tracked()
	if err != nil {
		return nil, fmt.Errorf("with no base, what the input lacks is looked for on the cluster: %w", err)
	}
	seen := sets.New[objectKey]()
	for _, tracker := range trackersOf(given, tracked) {
		for _, stored := range tracked[tracker] {
			key := keyOf(stored)
			if _, isKept := gitops.KeeperOf(tracker.Product, stored); isKept || p.planned[key] != nil || seen.Has(key) {
				continue
			}
			seen.Insert(key)
			s := &step{Entry: newEntry(stored), stored: stored}
			s.Action, s.NotJudged = Absent, true
			s.note("%s tracks it, and would delete it if the input is all that it has: give --base to settle that", tracker)
			steps = append(steps, s)
		}
	}
	return steps, nil
}

// trackersOf returns those of the input's stored objects. If nothing of the input is stored, all of it may have been
// renamed. It then returns each tracker that has no more of any kind than the input does.
func trackersOf(given []*step, tracked map[gitops.Tracker][]*unstructured.Unstructured) []gitops.Tracker {
	own, counts, isAnyStored := sets.New[gitops.Tracker](), map[schema.GroupKind]int{}, false
	for _, s := range given {
		own.Insert(gitops.TrackersOf(cmp.Or(s.stored, s.file))...)
		counts[s.key().kind]++
		isAnyStored = isAnyStored || s.stored != nil
	}
	for tracker, objects := range tracked {
		spare := maps.Clone(counts)
		hasMore := slices.ContainsFunc(objects, func(object *unstructured.Unstructured) bool {
			spare[keyOf(object).kind]--
			return spare[keyOf(object).kind] < 0
		})
		if !isAnyStored && !hasMore {
			own.Insert(tracker)
		}
	}
	return slices.SortedFunc(maps.Keys(own), func(a, b gitops.Tracker) int { return strings.Compare(a.String(), b.String()) })
}

// listTracked returns the pools, classes and hosts of each tracker. One that a controller has made may have copies of its owner's labels.
func (p *planner) listTracked(ctx context.Context) (map[gitops.Tracker][]*unstructured.Unstructured, error) {
	// A class of a kind that no pool uses cannot matter, and the role need not know that kind.
	users, usersErr := p.users()
	resources, err := p.resourcesOf(func(kind schema.GroupKind) bool {
		return isOfTheFleet(kind) && (!input.IsClass(kind) || slices.ContainsFunc(users, func(u user) bool { return u.class.kind == kind }))
	})
	if err := errors.Join(usersErr, err); err != nil {
		return nil, err
	}
	tracked := map[gitops.Tracker][]*unstructured.Unstructured{}
	for _, resource := range resources {
		objects, err := p.list(ctx, resource, metav1.NamespaceAll)
		if err != nil {
			return nil, err
		}
		for _, object := range objects {
			if metav1.GetControllerOf(object) != nil || decision.BaseOf(object) != "" {
				continue
			}
			for _, tracker := range gitops.TrackersOf(object) {
				tracked[tracker] = append(tracked[tracker], object)
			}
		}
	}
	return tracked, nil
}
