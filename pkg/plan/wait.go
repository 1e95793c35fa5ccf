package plan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"

	"github.com/ironpool-dev/ironpool/internal/fleet/input"
	"github.com/ironpool-dev/ironpool/internal/fleet/status"
	"github.com/ironpool-dev/ironpool/pkg/ssa"
)

// Wait returns once the plan of some files is empty, and the nodes and hosts have followed. It stops early on what only
// a change can mend. progress, if set, is told whenever what it waits for changes.
func Wait(ctx context.Context, config *rest.Config, options Options, progress func(waitingFor string)) error {
	in, err := admit(ctx, config, options)
	if err != nil {
		return err
	}
	if len(in.faults) > 0 {
		return in.faults
	}
	w := waiter{config: config, in: in, options: options, outdated: map[objectKey]string{}}
	if err := status.Until(ctx, w.look, progress); err != nil {
		return err
	}
	if len(w.selection.Objects) == 0 {
		return nil
	}
	client, err := status.NewForConfig(config)
	if err != nil {
		return err
	}
	return client.Wait(ctx, w.selection, progress, options.Notice)
}

// waiter waits for the sync of some files.
type waiter struct {
	config  *rest.Config
	in      admitted
	options Options
	// outdated has the hub's config version of each instance that was seen before the sync of its parameters.
	// Its status does not say which parameters it is about, so only a new version shows that the hub has seen them.
	outdated map[objectKey]string
	// selection has the pools and hosts that the files bear on, as of the last look.
	selection status.Selection
}

// look returns what the cluster does not yet have as the files say.
func (w *waiter) look(ctx context.Context) (pending []string, err error) {
	p, err := newPlanner(ctx, w.config, w.in, w.options)
	if err != nil {
		return nil, err
	}
	steps, err := p.tryAll(ctx)
	if err != nil {
		return nil, err
	}
	// What has left the files from another namespace than the assumed one would look as if it were gone.
	elsewhere, err := p.doubtNamespaces(ctx, steps)
	if err != nil {
		return nil, err
	}
	if len(elsewhere) > 0 {
		return nil, fmt.Errorf("%s: %s", elsewhere[0].Object(), strings.Join(elsewhere[0].Notes, "; "))
	}
	w.selection = status.Selection{}
	for _, s := range steps {
		lag, err := w.lagOf(s)
		if err == nil && lag == "" && s.applied != nil {
			lag, err = w.follow(ctx, p, s)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", s.Object(), err)
		}
		if lag != "" {
			pending = append(pending, s.Object()+": "+lag)
		}
	}
	if len(pending) > 0 {
		return pending, nil
	}
	return p.nodesLeft()
}

// lagOf says how a stored object differs from its file, or returns "".
func (w *waiter) lagOf(s *step) (string, error) {
	const unsynced = "the cluster does not have it as the file does yet"
	switch kind := s.key().kind; {
	case isBystander(cmp.Or(s.file, s.stored)) || s.isKept:
		return "", nil
	case errors.Is(s.unread, errNotServed):
		return s.unread.Error(), nil
	case s.unread != nil && isOfTheFleet(kind):
		return "", s.unread
	case s.unread != nil:
		return "", nil //nolint:nilerr // A role for this job reads no Secret, and none of the kinds that no plan can judge.
	case s.Action == Deleted:
		return strings.Join(append([]string{"it has left the files, and is still on the cluster"}, s.Notes...), "; "), nil
	case s.Action == Absent:
		return "it is still on the cluster, and " + strings.Join(s.Notes, "; "), nil
	case s.Action == "":
		return "", errors.New(strings.Join(s.Errors, "; "))
	case s.Action == ssa.Created:
		return strings.Join(slices.Concat([]string{unsynced}, s.Notes, s.Errors), "; "), nil
	}

	version, _, _ := unstructured.NestedString(s.stored.Object, "status", "desiredConfigVersion") // Only an instance has one.
	if version != "" && len(s.changedInputs()) > 0 {
		w.outdated[s.key()] = version
	}
	// A file must say externalHostID: "" to create an instance, and the hub then fills that in.
	allocation := s.changedAllocation()
	if changed := slices.DeleteFunc(s.changed(""), func(field string) bool { return slices.Contains(allocation, field) }); len(changed) > 0 {
		return strings.Join(append([]string{fmt.Sprintf("%s (%s)", unsynced, strings.Join(changed, ", "))}, s.Errors...), "; "), nil
	}
	if version != "" && w.outdated[s.key()] == version {
		return "the hub has not seen its new parameters yet", nil
	}
	return "", nil
}

// follow selects a synced object, or the pools that use it. It says so if the controller has yet to render a ConfigMap into one of those.
func (w *waiter) follow(ctx context.Context, p *planner, s *step) (lag string, err error) {
	var users []user
	switch key := s.key(); {
	case input.IsClass(key.kind):
		users, err = p.usersOfClass(key)
	case key.kind == configMapKind:
		users, err = p.usersOfConfigMap(key)
	case isOfTheFleet(key.kind):
		w.selection.Objects = append(w.selection.Objects, status.Object{Kind: s.Kind, Namespace: s.Namespace, Name: s.Name})
	}
	for _, u := range users {
		w.selection.Objects = append(w.selection.Objects, status.Object{Kind: poolKind.Kind, Name: u.nodePool.Name})
		if isBehind, err := p.getsNewTemplate(ctx, u); isBehind || err != nil {
			return fmt.Sprintf("it has not reached the NodePool %s yet", u.nodePool.Name), err
		}
	}
	return "", err
}

// nodesLeft names the pools that have left the files and the cluster, and whose nodes are still there.
func (p *planner) nodesLeft() (pending []string, err error) {
	for _, former := range p.in.left() {
		if kind := keyOf(former).kind; kind != poolKind && kind != nodePoolKind {
			continue
		}
		nodePools, nodePoolsErr := p.nodePools()
		claims, claimsErr := p.claims()
		if err := errors.Join(nodePoolsErr, claimsErr); err != nil {
			return nil, err
		}
		if name := former.GetName(); nodePools[name] == nil && len(claims[name]) > 0 {
			pending = append(pending, fmt.Sprintf("%s/%s: it is gone, but %d of its nodes are not", former.GetKind(), name, len(claims[name])))
		}
	}
	return pending, nil
}
