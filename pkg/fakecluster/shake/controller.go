package shake

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/client-go/rest"

	"github.com/ironpool-dev/ironpool/internal/server/memstore"
)

// A controller that passes one of these limits in a step is in a hot loop.
const (
	maxChangesToOneObject = 100
	maxChanges            = 1000
	maxRepeatsWithNoPause = 3000
)

// controller keeps the scenario's controller running, and sees each of its requests.
type controller struct {
	run               *run
	config, unlimited *rest.Config
	isUnlimited       atomic.Bool

	mu sync.Mutex
	// kill ends the process that runs now.
	kill context.CancelFunc
	// resumed is not nil while it is kept down.
	resumed chan struct{}
	// snapshot, unless it is 0, is the revision that the next process fills its caches from.
	snapshot int64
	// finalizers are those that it has ever added.
	finalizers sets.Set[string]
	burst      burst

	// The rest is of the current step.
	step    int
	crashed bool
	// changes counts those to each object, and total all of them.
	changes map[string]int
	total   int
	deleted sets.Set[types.UID]
	// suspects are the objects that have passed their limit, with the cluster as it was then.
	suspects map[string]state
}

// burst is some requests with no pause between them.
type burst struct {
	began, last time.Time
	distinct    sets.Set[string]
	count       int
}

func newController(r *run) *controller {
	c := &controller{
		run: r, config: r.cluster.ConfigFor(r.user()), unlimited: r.cluster.ConfigFor(r.user(), user.SystemPrivilegedGroup),
		kill: func() {}, finalizers: sets.New[string](),
	}
	c.isUnlimited.Store(r.scenario.User == "")
	c.config.WarningHandler = rest.NoWarnings{}
	return c
}

func (c *controller) beginStep(number int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.crashed = c.resumed != nil
	c.step, c.changes, c.total, c.deleted, c.suspects = number, map[string]int{}, 0, sets.New[types.UID](), map[string]state{}
}

// crash cuts the controller off from the cluster at once, so that nothing it does on its way out is stored.
func (c *controller) crash() { c.crashOnto(0) }

func (c *controller) crashOnto(snapshot int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.crashed, c.snapshot = true, snapshot
	c.kill()
}

// stop is a crash that lasts until resume.
func (c *controller) stop() {
	c.crash()
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.resumed == nil {
		c.resumed = make(chan struct{})
	}
}

func (c *controller) resume() {
	c.mu.Lock()
	defer c.mu.Unlock()
	close(c.resumed)
	c.resumed = nil
}

func (c *controller) hasCrashed() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.crashed
}

func (c *controller) hasAdded(finalizer string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.finalizers.Has(finalizer)
}

func (c *controller) deletedUIDs() sets.Set[types.UID] {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.deleted.Clone()
}

func (c *controller) keepRunning(ctx context.Context) {
	for ctx.Err() == nil {
		alive, kill := context.WithCancel(ctx)
		c.mu.Lock()
		resumed, snapshot := c.resumed, c.snapshot
		c.kill = kill
		c.mu.Unlock()
		if resumed != nil {
			select {
			case <-ctx.Done():
			case <-resumed:
			}
			kill()
			continue
		}

		c.start(alive, snapshot)
		kill()
		select {
		case <-ctx.Done():
		case <-time.After(time.Second):
		}
	}
}

func (c *controller) start(alive context.Context, snapshot int64) {
	defer func() {
		if cause := recover(); cause != nil {
			c.run.panicked(cause)
		}
	}()
	c.run.turn.change(shared, alone)
	starting, hasStarted := context.WithTimeout(alive, longestStart)
	defer hasStarted()
	context.AfterFunc(starting, func() { c.run.turn.change(alone, shared) })

	config := rest.CopyConfig(c.config)
	config.Transport = &process{controller: c, isDead: alive.Err, hasStarted: hasStarted, snapshot: snapshot}
	if err := c.run.scenario.Controller(alive, config); alive.Err() == nil && c.run.name == none {
		c.run.abort(cmp.Or(c.run.denial(), returnedEarly(err)))
	}
}

func returnedEarly(err error) error {
	if err == nil {
		return errors.New("the controller returned before its context ended")
	}
	if strings.Contains(err.Error(), "Controller names must be unique") {
		return fmt.Errorf("the controller cannot be started twice, so make it with fakemanager.Controller: %w", err)
	}
	return fmt.Errorf("the controller: %w", err)
}

// countRequest finds a loop of requests. One that a lag explains is over when the lag is.
func (c *controller) countRequest(request *http.Request) {
	c.mu.Lock()
	b := &c.burst
	if time.Since(b.last) > time.Millisecond && c.run.delayed.Load() == 0 {
		*b = burst{began: time.Now(), distinct: sets.New[string]()}
	}
	b.count, b.last = b.count+1, time.Now()
	b.distinct.Insert(request.Method + request.URL.RequestURI())
	isHot := b.count > maxRepeatsWithNoPause+5*len(b.distinct) && (time.Since(b.began) > 2*lag || time.Since(b.began) == 0)
	c.mu.Unlock()
	if isHot {
		c.neverSettles(fmt.Sprintf("it repeats requests with no pause, such as %s %s", request.Method, request.URL.Path))
	}
}

func (c *controller) noteReply() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.burst.last = time.Now()
}

// countChange returns how often the controller has changed that object in this step.
func (c *controller) countChange(request *http.Request, change memstore.Change) int {
	object, name := change.Identity(), describe(change.Identity())
	c.mu.Lock()
	if request.Method == http.MethodDelete {
		c.deleted.Insert(object.UID)
	}
	for _, finalizer := range object.Finalizers {
		if request.Method != http.MethodDelete && (change.Old == nil || !slices.Contains(change.Old.Finalizers, finalizer)) && !strings.HasPrefix(finalizer, "kubernetes.io/") {
			c.finalizers.Insert(finalizer)
		}
	}
	c.changes[name]++
	c.total++
	count, total := c.changes[name], c.total
	c.mu.Unlock()

	if total > maxChanges {
		c.neverSettles(fmt.Sprintf("it has made %d changes, the last to %s", maxChanges, name))
	}
	if count >= maxChangesToOneObject {
		c.examine(request.Context(), object)
	}
	return count
}

// examine compares the cluster before and after a further change of an object, which shows the fields.
func (c *controller) examine(ctx context.Context, object memstore.Identity) {
	now, err := c.run.view.look(ctx)
	if err != nil {
		c.run.abort(err)
		return
	}
	now = slices.DeleteFunc(now, func(other unstructured.Unstructured) bool { return other.GetName() != object.Name })
	c.mu.Lock()
	before, isKnown := c.suspects[describe(object)]
	c.suspects[describe(object)] = now
	c.mu.Unlock()
	if lines := changes(before, now, c.run.scenario.Ignore); isKnown && len(lines) > 0 {
		c.neverSettles(fmt.Sprintf("it keeps changing %s:%s", describe(object), listed(lines)))
	}
}

func (c *controller) neverSettles(why string) {
	c.mu.Lock()
	step := c.step
	c.mu.Unlock()
	c.run.abort(&found{hotLoop, fmt.Sprintf("the controller never settled %s, and is in a hot loop: %s", during(step), why)})
}
