package decision

import (
	"cmp"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/ironpool-dev/ironpool/internal/sdk/convert"
)

// Why is the reason why a pool's nodes are replaced or spared.
type Why string

// The reasons.
const (
	New       Why = "the pool has had no NodePool"
	Unchanged Why = "the template is as it was"
	Held      Why = "the controller's additions wait until the template changes anyway"
	Undone    Why = "an edit was taken back, so the template is again the one that its nodes have"
	Edited    Why = "the pool's template has changed"
	NewStream Why = "the pool has another stream"
	NewConfig Why = "the release or the content of the config has changed"
	NewClass  Why = "the class that its machines boot from has changed"
)

// choice is one way to render a pool.
type choice struct {
	nodePool *unstructured.Unstructured
	// typed is the same NodePool, as Karpenter reads it.
	typed *karpv1.NodePool
	why   Why
}

// sparesNodes says that the template has other additions than the pool's boot calls for, so that nodes can stay.
func (c choice) sparesNodes() bool { return c.why == Held || c.why == Undone }

func (s situation) renderWith(additions Additions, why Why) (choice, error) {
	nodePool, err := additions.render(s.Pool)
	if err != nil {
		return choice{}, err
	}
	typed, err := convert.To[karpv1.NodePool](nodePool)
	return choice{nodePool: nodePool, typed: typed, why: why}, err
}

// chooseTemplate renders the pool in the first of three ways that fits:
//
//  1. With the additions that it has, if the new ones can wait and nothing else changes the template.
//  2. With the additions that its outdated nodes have, if the pool's spec is again the one that they were launched for.
//  3. With the additions that its boot calls for.
func (s situation) chooseTemplate(boot Boot) (choice, error) {
	if s.last.Hash == "" {
		next, err := s.renderWith(boot.additions, New)
		if err != nil {
			return choice{}, err
		}
		return s.undoneOr(boot, next) // A pool that comes from git has no record, though its claims may have been restored.
	}
	if !boot.urgent {
		held, err := s.renderWith(s.last.onOwnClass(), Held)
		if err != nil || held.typed.Hash() == s.last.Hash {
			return held, err
		}
	}
	next, err := s.renderWith(boot.additions, Unchanged)
	if err != nil || next.typed.Hash() == s.last.Hash {
		return next, err
	}
	if next.why, err = s.whyReplaced(boot); err != nil {
		return choice{}, err
	}
	return s.undoneOr(boot, next)
}

func (s situation) undoneOr(boot Boot, next choice) (choice, error) {
	undone, found, err := s.undo(boot, next)
	if found || err != nil {
		return undone, err
	}
	return next, nil
}

// whyReplaced names the cause of a new template.
func (s situation) whyReplaced(boot Boot) (Why, error) {
	withOldAdditions, err := s.renderWith(s.last.Additions, Unchanged)
	if err != nil {
		return "", err
	}
	had := cmp.Or(s.last.Stream, s.fleet.observed)
	switch wanted := boot.additions; {
	case withOldAdditions.typed.Hash() != s.last.Hash:
		return Edited, nil
	case wanted.Stream != "" && wanted.Stream != had:
		return NewStream, nil
	case wanted.Class != s.last.Class:
		return NewClass, nil
	default:
		return NewConfig, nil
	}
}
