package await

import (
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/watch"
)

// Client is the part of a typed client that a wait needs.
type Client[T metav1.Object] interface {
	Get(ctx context.Context, name string, options metav1.GetOptions) (T, error)
	Watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error)
}

// Check judges one state of an object. It describes the state if the wait must go on, and
// returns "" if it is over. An error ends the wait.
type Check[T metav1.Object] func(T) (pending string, err error)

var errWatchEnded = errors.New("the watch ended")

// Object waits until check accepts the named object. An error reports the last state seen.
// An object that is missing, or goes, is a NotFound error.
func Object[T metav1.Object](ctx context.Context, client Client[T], name string, check Check[T]) (T, error) {
	var object, none T
	var last string
	err := Until(ctx, func(ctx context.Context) (_ bool, err error) {
		object, err = follow(ctx, client, name, func(object T) (pending string, err error) {
			last, err = check(object)
			return last, err
		})
		if errors.Is(err, errWatchEnded) {
			return false, nil
		}
		return err == nil, err
	})
	if err == nil {
		return object, nil
	}
	if last != "" {
		err = fmt.Errorf("%w; last seen: %s", err, last)
	}
	return none, err
}

func follow[T metav1.Object](ctx context.Context, client Client[T], name string, check Check[T]) (T, error) {
	var none T
	// Watching before reading leaves no gap, also on fakes that cannot resume from a resourceVersion.
	watcher, err := client.Watch(ctx, metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector("metadata.name", name).String()})
	if err != nil {
		return none, err
	}
	defer watcher.Stop()
	for {
		// Events only say when to look: one may be older than the last read.
		object, err := client.Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return none, err
		}
		if pending, err := check(object); err != nil || pending == "" {
			return object, err
		}
		select {
		case <-ctx.Done():
			return none, ctx.Err()
		case event, open := <-watcher.ResultChan():
			if !open {
				return none, errWatchEnded
			}
			if event.Type == watch.Error {
				return none, apierrors.FromObject(event.Object)
			}
		}
	}
}
