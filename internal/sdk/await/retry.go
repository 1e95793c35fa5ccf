// Package await waits for objects and APIs, through short outages of the server, and repeats a write that came too late.
package await

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/apimachinery/pkg/util/wait"
)

const interval = 200 * time.Millisecond

// Transient says whether a later try of the same request may work.
func Transient(err error) bool {
	var operation *net.OpError
	return errors.As(err, &operation) || errors.Is(err, io.ErrUnexpectedEOF) ||
		utilnet.IsProbableEOF(err) || utilnet.IsHTTP2ConnectionLost(err) || utilnet.IsTimeout(err) ||
		apierrors.IsServiceUnavailable(err) || apierrors.IsTooManyRequests(err) || apierrors.IsInternalError(err) ||
		apierrors.IsServerTimeout(err) || apierrors.IsTimeout(err) || apierrors.IsResourceExpired(err)
}

// Until tries at once, and then every 200 ms, until try is done. An error ends the wait too, unless it is Transient
// or wrapped by Again. If ctx ends first, the error wraps that of ctx and that of the last try.
func Until(ctx context.Context, try wait.ConditionWithContextFunc) error {
	return Every(ctx, interval, try)
}

// Every is Until with another interval.
func Every(ctx context.Context, interval time.Duration, try wait.ConditionWithContextFunc) error {
	var last error
	err := wait.PollUntilContextCancel(ctx, interval, true, func(ctx context.Context) (bool, error) {
		done, err := try(ctx)
		if err == nil {
			last = nil
			return done, nil
		}
		if ctx.Err() != nil && errors.Is(err, ctx.Err()) {
			return false, nil // The try was cut short, and says nothing of its own.
		}
		if _, isAgain := errors.AsType[again](err); isAgain || Transient(err) || ctx.Err() != nil {
			last = err
			return false, nil //nolint:nilerr // last has it, in case no later try does better.
		}
		last = nil
		return false, err
	})
	if err != nil && last != nil {
		return fmt.Errorf("%w (last error: %w)", err, last)
	}
	return err
}

// Again marks an error after which Until is to go on. It returns nil for nil.
func Again(err error) error {
	if err == nil {
		return nil
	}
	return again{err}
}

type again struct{ error }

func (a again) Unwrap() error { return a.error }
