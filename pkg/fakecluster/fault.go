package fakecluster

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// Fault makes chosen requests slow, or fail, and chosen watches late, or end.
type Fault struct {
	// Match chooses the requests, and may be called concurrently. Nil chooses all, a leader's Lease among them.
	Match func(Request) bool
	// Delay passes before the request is served or fails. The request's context cuts it short.
	Delay time.Duration
	// Err is the answer, and nothing is written. Make it with k8s.io/apimachinery/pkg/api/errors: any other is a 500.
	Err error
	// LoseReply serves the request, and then answers with Err or a timeout. It chooses no watch.
	LoseReply bool
	// Lag makes each change reach a watch that much later, so that a cache is stale.
	// It chooses only watches, also those that are open already.
	Lag time.Duration
	// Cut ends the chosen watches that are open when it is injected, and affects nothing later.
	// Err is their last event: after errors.NewResourceExpired, an informer lists again.
	Cut bool
	// Times is how many requests it affects. Zero is all.
	Times int
}

// Inject adds a fault until remove is called. The faults that match a request apply from the oldest on, until one answers it.
func (c *Cluster) Inject(fault Fault) (remove func()) {
	t, added := c.traffic, &injected{Fault: fault}
	t.mu.Lock()
	if !fault.Cut {
		t.faults = append(t.faults, added)
	}
	open := slices.Collect(maps.Keys(t.watches))
	t.mu.Unlock()

	for _, watch := range open {
		if (fault.Cut || fault.Lag > 0) && added.hits(watch.request) {
			watch.disturb(added)
		}
	}
	return func() {
		added.isRemoved.Store(true)
		t.mu.Lock()
		defer t.mu.Unlock()
		t.faults = slices.DeleteFunc(slices.Clone(t.faults), func(f *injected) bool { return f == added })
	}
}

type injected struct {
	Fault
	matched   atomic.Int64
	isRemoved atomic.Bool
}

// hits counts a request that the fault affects.
func (f *injected) hits(r Request) bool {
	if isWatch := r.Verb == "watch"; (f.LoseReply && isWatch) || (f.Lag > 0 && !isWatch) {
		return false
	}
	return (f.Match == nil || f.Match(r)) && (f.Times == 0 || f.matched.Add(1) <= int64(f.Times))
}

// answer returns nil for a fault that leaves the answer to the server.
func (f *Fault) answer() error {
	if status, isStatus := errors.AsType[*apierrors.StatusError](f.Err); isStatus {
		return status
	}
	if f.Err != nil {
		return apierrors.NewInternalError(f.Err)
	}
	if f.LoseReply {
		return apierrors.NewTimeoutError("the reply was lost", 0)
	}
	return nil
}

func (f *Fault) wait(ctx context.Context) error {
	if f.Delay == 0 {
		return nil
	}
	select {
	case <-ctx.Done():
		return apierrors.NewTimeoutError(ctx.Err().Error(), 0)
	case <-time.After(f.Delay):
		return nil
	}
}

// disturb applies a fault to a watch that is open, or about to be.
func (e *exchange) disturb(fault *injected) {
	e.note(func(r *Request) { r.Fault = &fault.Fault })
	if !fault.Cut {
		e.traffic.mu.Lock()
		defer e.traffic.mu.Unlock()
		e.lags = append(e.lags, fault)
		return
	}
	select {
	case e.cut <- fault.answer():
	default: // It is being cut already.
	}
}

func (e *exchange) lag() (longest time.Duration) {
	e.traffic.mu.Lock()
	defer e.traffic.mu.Unlock()
	for _, fault := range e.lags {
		if !fault.isRemoved.Load() {
			longest = max(longest, fault.Lag)
		}
	}
	return longest
}
