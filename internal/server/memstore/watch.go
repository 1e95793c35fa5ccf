package memstore

import (
	"context"
	"errors"
	"strconv"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/apiserver/pkg/storage"
)

const (
	// maxBehind is how many changes a reader may leave unread. Then its watch ends with 410, and it has to list again.
	maxBehind = 10_000

	// The server sends a bookmark this often, and once more shortly before a watch times out.
	bookmarkPeriod = time.Minute
	lastBookmark   = 2 * time.Second
)

// watcher has a queue, so a reader that is slow holds up no writer.
type watcher struct {
	selection
	storage *Storage
	tap     Tap
	after   int64
	result  chan watch.Event
	wake    chan struct{}
	stop    func()

	mu      sync.Mutex
	pending []notice
	// behind counts the changes in pending, without the initial events, and behindBytes what they have replaced.
	behind, behindBytes int
}

// notice is a change, or else a bookmark, or else the end of the watch.
type notice struct {
	change Change
	// at is when the change came. It is zero for an initial event, which never lags.
	at time.Time

	bookmark    int64
	endsInitial bool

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
	w.tap, _ = ctx.Value(tapKey{}).(Tap)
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
			w.push(notice{bookmark: s.revision, endsInitial: true})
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
		var marking sync.WaitGroup
		if options.Predicate.AllowWatchBookmarks {
			marking.Go(func() { w.mark(ctx, s) })
		}
		w.send(ctx)
		cancel()
		marking.Wait()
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
		w.push(notice{change: change, at: time.Now()})
	}
}

func (w *watcher) push(next notice) {
	w.mu.Lock()
	if !next.at.IsZero() {
		w.behind, w.behindBytes = w.behind+1, w.behindBytes+next.change.Old.size()
	}
	if w.behind > maxBehind || w.behindBytes > maxPastBytes {
		w.pending = []notice{{ends: true, endsInErr: apierrors.NewResourceExpired("too old resource version: the watch has fallen too far behind")}}
	} else {
		w.pending = append(w.pending, next)
	}
	w.mu.Unlock()
	select {
	case w.wake <- struct{}{}:
	default:
	}
}

// mark queues bookmarks until ctx ends. It leaves out one that would say nothing new.
func (w *watcher) mark(ctx context.Context, s *Store) {
	var last <-chan time.Time
	if deadline, isSet := ctx.Deadline(); isSet && time.Until(deadline) > lastBookmark {
		last = time.After(time.Until(deadline) - lastBookmark)
	}
	periodic, marked := time.Tick(bookmarkPeriod), w.after-1
	for {
		select {
		case <-ctx.Done():
			return
		case <-periodic:
		case <-last:
		}
		s.mu.Lock()
		if s.revision > marked {
			marked = s.revision
			w.push(notice{bookmark: marked})
		}
		s.mu.Unlock()
	}
}

func (w *watcher) send(ctx context.Context) {
	defer close(w.result)
	for {
		select {
		case <-ctx.Done():
			return
		case err := <-w.tap.Cut:
			w.deliver(ctx, notice{ends: true, endsInErr: err})
			return
		case <-w.wake:
		}
		w.mu.Lock()
		notices := w.pending
		w.pending, w.behind, w.behindBytes = nil, 0, 0
		w.mu.Unlock()
		for _, next := range notices {
			if goesOn := w.deliver(ctx, w.whenDue(ctx, next)); !goesOn {
				return
			}
		}
	}
}

// whenDue waits out the tap's lag. It returns next, or the end of the watch if that has come first.
func (w *watcher) whenDue(ctx context.Context, next notice) notice {
	if w.tap.Lag == nil || next.at.IsZero() {
		return next
	}
	if len(w.tap.Cut) > 0 {
		return notice{ends: true, endsInErr: <-w.tap.Cut}
	}
	lag := w.tap.Lag()
	if lag == 0 {
		return next
	}
	select {
	case <-ctx.Done():
		return notice{ends: true}
	case err := <-w.tap.Cut:
		return notice{ends: true, endsInErr: err}
	case <-time.After(time.Until(next.at.Add(lag))):
		return next
	}
}

func (w *watcher) deliver(ctx context.Context, next notice) (goesOn bool) {
	event, err := w.eventFor(next)
	if err != nil {
		status := apierrors.NewInternalError(err)
		errors.As(err, &status)
		event = watch.Event{Type: watch.Error, Object: status.ErrStatus.DeepCopy()}
	}
	if event.Type != "" {
		select {
		case <-ctx.Done():
			return false
		case w.result <- event:
		}
	}
	return err == nil && !next.ends
}

// eventFor returns an event with no type if the reader is to be told nothing.
func (w *watcher) eventFor(next notice) (event watch.Event, err error) {
	if next.ends {
		return event, next.endsInErr
	}
	if next.bookmark != 0 {
		bookmark := w.storage.newObject()
		bookmark.(metav1.Object).SetResourceVersion(strconv.FormatInt(next.bookmark, 10))
		if next.endsInitial {
			err = storage.AnnotateInitialEventsEndBookmark(bookmark)
		}
		return watch.Event{Type: watch.Bookmark, Object: bookmark}, err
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
