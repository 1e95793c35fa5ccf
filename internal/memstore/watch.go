package memstore

import (
	"context"
	"errors"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/apiserver/pkg/storage"
)

// watcher queues without bound, so a reader that is slow neither loses an event nor holds up a writer.
type watcher struct {
	selection
	after  int64
	result chan watch.Event
	wake   chan struct{}
	stop   func()

	mu      sync.Mutex
	pending []watch.Event // they share the stored objects until they are sent
}

// Watch implements storage.Interface.
func (st Storage) Watch(ctx context.Context, key string, options storage.ListOptions) (watch.Interface, error) {
	after, err := st.Versioner().ParseResourceVersion(options.ResourceVersion)
	if err != nil {
		return nil, err
	}
	w := &watcher{selection: newSelection(key, options), result: make(chan watch.Event), wake: make(chan struct{}, 1)}
	s := storeOf(ctx)
	s.mu.Lock()
	defer s.mu.Unlock()

	asked := options.SendInitialEvents
	switch {
	case (asked == nil && after == 0) || (asked != nil && *asked):
		w.each(s.objects, "", func(e entry) bool {
			w.offer(change{key: e.key, revision: s.revision, current: e.object})
			return true
		})
		if asked != nil && options.Predicate.AllowWatchBookmarks {
			bookmark := st.New().(*unstructured.Unstructured)
			bookmark.SetResourceVersion(formatRevision(s.revision))
			w.fail(storage.AnnotateInitialEventsEndBookmark(bookmark))
			w.push(watch.Event{Type: watch.Bookmark, Object: bookmark})
		}
	case after != 0:
		w.after = int64(after)
		missed, err := s.since(w.after)
		w.fail(err)
		for _, c := range missed {
			w.offer(c)
		}
	}

	s.watchers[w] = struct{}{}
	ctx, cancel := context.WithCancel(ctx)
	var sending sync.WaitGroup
	w.stop = func() { cancel(); sending.Wait() }
	sending.Go(func() {
		w.send(ctx)
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.watchers, w)
	})
	return w, nil
}

func (w *watcher) ResultChan() <-chan watch.Event { return w.result }

func (w *watcher) Stop() { w.stop() }

func (w *watcher) offer(c change) {
	if !w.covers(c.key) || c.revision <= w.after {
		return
	}
	switch was, is := w.matches(c.old), w.matches(c.current); {
	case was && is:
		w.push(watch.Event{Type: watch.Modified, Object: c.current})
	case is:
		w.push(watch.Event{Type: watch.Added, Object: c.current})
	case was:
		last := c.old.DeepCopy()
		last.SetResourceVersion(formatRevision(c.revision))
		w.push(watch.Event{Type: watch.Deleted, Object: last})
	}
}

func (w *watcher) matches(object *unstructured.Unstructured) bool {
	if object == nil {
		return false
	}
	matches, err := w.Predicate.Matches(object)
	w.fail(err)
	return matches
}

// fail ends the watch with an ERROR event, if there is an error.
func (w *watcher) fail(err error) {
	if err == nil {
		return
	}
	status := apierrors.NewInternalError(err)
	errors.As(err, &status)
	w.push(watch.Event{Type: watch.Error, Object: &status.ErrStatus})
}

func (w *watcher) push(event watch.Event) {
	w.mu.Lock()
	w.pending = append(w.pending, event)
	w.mu.Unlock()
	select {
	case w.wake <- struct{}{}:
	default:
	}
}

func (w *watcher) send(ctx context.Context) {
	defer close(w.result)
	for {
		select {
		case <-ctx.Done():
			return
		case <-w.wake:
		}
		w.mu.Lock()
		events := w.pending
		w.pending = nil
		w.mu.Unlock()
		for _, event := range events {
			select {
			case <-ctx.Done():
				return
			case w.result <- *event.DeepCopy():
			}
			if event.Type == watch.Error {
				return
			}
		}
	}
}
