package memstore

import (
	"context"
	"errors"
	"strconv"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/apiserver/pkg/storage"
)

// watcher queues without bound, so a reader that is slow neither loses an event nor holds up a writer.
type watcher struct {
	selection
	storage *Storage
	after   int64
	result  chan watch.Event
	wake    chan struct{}
	stop    func()

	mu      sync.Mutex
	pending []notice
}

// notice is a change, or else the end of the initial events, or else the end of the watch.
type notice struct {
	change    Change
	bookmark  int64
	ends      bool
	endsInErr error
}

// Watch implements storage.Interface.
func (st *Storage) Watch(ctx context.Context, key string, options storage.ListOptions) (watch.Interface, error) {
	after, err := st.Versioner().ParseResourceVersion(options.ResourceVersion)
	if err != nil {
		return nil, err
	}
	w := &watcher{selection: newSelection(key, options), storage: st, result: make(chan watch.Event), wake: make(chan struct{}, 1)}
	s := From(ctx)
	s.mu.Lock()
	defer s.mu.Unlock()

	asked := options.SendInitialEvents
	switch {
	case (asked == nil && after == 0) || (asked != nil && *asked):
		if err := s.reached(options.ResourceVersion); err != nil {
			w.push(notice{ends: true, endsInErr: err})
		}
		w.each(s.records, "", func(record *Record) bool {
			w.push(notice{change: Change{Current: record, revision: record.Revision}})
			return true
		})
		if asked != nil && options.Predicate.AllowWatchBookmarks {
			w.push(notice{bookmark: s.revision})
		}
	case after != 0:
		w.after = int64(after)
		missed, err := s.since(w.after)
		if err != nil {
			w.push(notice{ends: true, endsInErr: err})
		}
		for _, change := range missed {
			w.offer(change)
		}
	}

	s.watchers[w] = struct{}{}
	ctx, cancel := context.WithCancel(ctx)
	stopped := make(chan struct{})
	w.stop = func() { cancel(); <-stopped }
	go func() {
		defer close(stopped)
		w.send(ctx)
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.watchers, w)
	}()
	return w, nil
}

// EndWatches ends those on a resource, once they have sent what has happened so far.
func (s *Store) EndWatches(resource schema.GroupResource) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for w := range s.watchers {
		if w.storage.resource == resource {
			w.push(notice{ends: true})
		}
	}
}

func (w *watcher) ResultChan() <-chan watch.Event { return w.result }

func (w *watcher) Stop() { w.stop() }

func (w *watcher) offer(change Change) {
	if w.covers(change.key) && change.revision > w.after {
		w.push(notice{change: change})
	}
}

func (w *watcher) push(next notice) {
	w.mu.Lock()
	w.pending = append(w.pending, next)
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
		notices := w.pending
		w.pending = nil
		w.mu.Unlock()
		for _, next := range notices {
			event, err := w.eventFor(next)
			if err != nil {
				status := apierrors.NewInternalError(err)
				errors.As(err, &status)
				event = watch.Event{Type: watch.Error, Object: &status.ErrStatus}
			}
			if event.Type != "" {
				select {
				case <-ctx.Done():
					return
				case w.result <- event:
				}
			}
			if err != nil || next.ends {
				return
			}
		}
	}
}

// eventFor returns an event with no type if the reader is to be told nothing.
func (w *watcher) eventFor(next notice) (event watch.Event, err error) {
	if next.ends {
		return event, next.endsInErr
	}
	if next.bookmark != 0 {
		bookmark := w.storage.newObject()
		bookmark.(metav1.Object).SetResourceVersion(strconv.FormatInt(next.bookmark, 10))
		return watch.Event{Type: watch.Bookmark, Object: bookmark}, storage.AnnotateInitialEventsEndBookmark(bookmark)
	}
	was, oldErr := w.storage.matches(w.selection, next.change.Old)
	is, newErr := w.storage.matches(w.selection, next.change.Current)
	record := next.change.Current
	switch {
	case oldErr != nil || newErr != nil || (!was && !is):
		return event, errors.Join(oldErr, newErr)
	case was && is:
		event.Type = watch.Modified
	case is:
		event.Type = watch.Added
	default:
		event.Type, record = watch.Deleted, next.change.Old
	}
	event.Object, err = w.storage.read(record, next.change.revision)
	return event, err
}
