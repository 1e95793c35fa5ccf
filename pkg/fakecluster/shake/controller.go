package shake

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"path"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/client-go/rest"

	"github.com/ironpool-dev/ironpool/internal/server/memstore"
)

// A controller that passes one of these limits in a step is in a hot loop.
const (
	maxChangesToOneObject = 100
	maxChanges            = 1000
	maxRequestsAtOneTime  = 3000
)

// controller keeps the scenario's controller running, and sees each of its requests.
type controller struct {
	run    *run
	config *rest.Config

	mu sync.Mutex
	// kill ends the process that runs now.
	kill context.CancelFunc
	step int
	// crashed says that it was killed in this step.
	crashed bool
	// changes counts those to each object in this step, and total all of them.
	changes map[string]int
	total   int
	// suspects are the objects that have passed their limit, as they were then.
	suspects map[string]state
	// atInstant counts the requests since the clock last moved.
	instant   time.Time
	atInstant int
}

func newController(r *run) *controller {
	config := r.cluster.ConfigFor(r.user())
	if r.scenario.User == "" {
		config = r.cluster.ConfigFor(r.user(), user.SystemPrivilegedGroup)
	}
	config.WarningHandler = rest.NoWarnings{}
	return &controller{run: r, config: config, kill: func() {}}
}

func (c *controller) beginStep(number int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.crashed = false
	c.step, c.changes, c.total, c.suspects = number, map[string]int{}, 0, map[string]state{}
}

// crash cuts the controller off from the cluster at once, so that nothing it does on its way out is stored.
func (c *controller) crash() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.crashed = true
	c.kill()
}

func (c *controller) hasCrashed() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.crashed
}

func (c *controller) keepRunning(ctx context.Context) {
	for ctx.Err() == nil {
		alive, kill := context.WithCancel(ctx)
		c.mu.Lock()
		c.kill = kill
		c.mu.Unlock()

		config := rest.CopyConfig(c.config)
		config.Transport = process{controller: c, isDead: alive.Err}
		err := c.run.scenario.Controller(alive, config)
		if alive.Err() == nil && c.run.name == none {
			c.run.abort(returnedEarly(err))
		}
		kill()
		select {
		case <-ctx.Done():
		case <-time.After(time.Second):
		}
	}
}

func returnedEarly(err error) error {
	if err == nil {
		return errors.New("the controller returned before its context ended")
	}
	if strings.Contains(err.Error(), "Controller names must be unique") {
		return fmt.Errorf("the controller cannot be started twice, so set SkipNameValidation in its manager's options: %w", err)
	}
	return fmt.Errorf("the controller: %w", err)
}

// process is the transport of one start of the controller.
type process struct {
	*controller
	isDead func() error
}

func (p process) RoundTrip(request *http.Request) (*http.Response, error) {
	if err := p.isDead(); err != nil {
		if request.Body != nil {
			err = errors.Join(err, request.Body.Close())
		}
		return nil, err
	}
	p.countRequest(request)
	var changed atomic.Pointer[memstore.Identity]
	ctx := memstore.OnChange(request.Context(), func(change memstore.Change) { changed.Store(new(change.Identity())) })
	response, err := p.config.Transport.RoundTrip(request.WithContext(ctx))
	if object := changed.Load(); object != nil && !isRoutine(object.Resource) {
		p.countChange(request, *object)
	}
	return response, err
}

func (c *controller) countRequest(request *http.Request) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if now := time.Now(); now.After(c.instant) {
		c.instant, c.atInstant = now, 0
	}
	if c.atInstant++; c.atInstant > maxRequestsAtOneTime {
		c.neverSettles(fmt.Sprintf("it repeats requests with no pause, such as %s %s", request.Method, request.URL.Path))
	}
}

func (c *controller) countChange(request *http.Request, object memstore.Identity) {
	c.mu.Lock()
	defer c.mu.Unlock()
	name := object.Resource.String() + " " + path.Join(object.Namespace, object.Name)
	c.changes[name]++
	if c.total++; c.total > maxChanges {
		c.neverSettles(fmt.Sprintf("it has made %d changes, the last to %s", maxChanges, name))
	}
	if c.changes[name] < maxChangesToOneObject {
		return
	}

	// Its next change shows which fields it is.
	now, err := c.run.lookAt(request, object)
	if err != nil {
		c.run.abort(err)
		return
	}
	if before, isKnown := c.suspects[name]; isKnown {
		if lines := changes(before, now, c.run.scenario.Ignore); len(lines) > 0 {
			c.neverSettles(fmt.Sprintf("it keeps changing %s:%s", name, listed(lines)))
		}
	}
	c.suspects[name] = now
}

func (c *controller) neverSettles(why string) {
	c.run.abort(found(fmt.Sprintf("the controller never settled %s: %s", during(c.step), why)))
}
