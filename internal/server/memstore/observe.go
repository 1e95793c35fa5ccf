package memstore

import (
	"cmp"
	"context"
	"time"
)

type (
	observerKey struct{}
	tapKey      struct{}
)

// OnChange tells observer of each change that a request with the returned context stores.
func OnChange(ctx context.Context, observer func(Change)) context.Context {
	return context.WithValue(ctx, observerKey{}, func(change Change) {
		observer(change)
		observe(ctx, change)
	})
}

func observe(ctx context.Context, change Change) {
	if observer, isSet := ctx.Value(observerKey{}).(func(Change)); isSet {
		observer(change)
	}
}

// Identity is that of the object which has changed.
func (c Change) Identity() Identity { return cmp.Or(c.Current, c.Old).Identity }

// write is swapAt for a request.
func (s *Store) write(ctx context.Context, key string, old, current *Record) (revision int64, swapped bool) {
	if revision, swapped = s.swapAt(key, old, current); swapped {
		observe(ctx, Change{Old: old, Current: current})
	}
	return revision, swapped
}

// Tap lets a test disturb a watch.
type Tap struct {
	// Lag says how long after a change its event is sent.
	Lag func() time.Duration
	// Cut ends the watch, with an error event unless it gives nil. Events that are not sent yet are dropped.
	Cut chan error
}

// WithTap puts a tap on the watch that a request opens.
func WithTap(ctx context.Context, tap Tap) context.Context {
	return context.WithValue(ctx, tapKey{}, tap)
}
