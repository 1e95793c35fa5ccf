// Package strictfake is a fake clientset that answers as a real API server does. It runs the server's
// own code for custom resources on a store in memory, with no binary, socket or background goroutine.
//
// It does not do admission (webhooks, policies, the check that a namespace exists), RBAC or garbage
// collection: an orphaning or foreground delete leaves its finalizer for the test to remove. Like every
// generated fake it panics on a selector that does not parse, and holds a lock while a reactor runs,
// so a reactor must use Tracker and not the clientset. Only a watch heeds its context.
// Package fakecluster has none of these limits.
//
// Where it differs from the server, that is a bug. Moving closer to the server is not a breaking change.
package strictfake

import (
	"cmp"
	"errors"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	fakediscovery "k8s.io/client-go/discovery/fake"
	"k8s.io/client-go/testing"
	"k8s.io/utils/clock"

	"github.com/ironpool-dev/ironpool/clientset/versioned"
	"github.com/ironpool-dev/ironpool/internal/minor"
	"github.com/ironpool-dev/ironpool/internal/server/memserver"
	"github.com/ironpool-dev/ironpool/internal/server/seed"
)

// Options tune a Clientset. The zero value works.
type Options struct {
	// Clock gives the times of creation, deletion and managedFields. The default is the wall clock.
	Clock clock.PassiveClock
	// History is how many changes back a watch or a paged list can resume; older is 410 Gone.
	// The default is 1,000.
	History int
	// AllowInvalidSeeds stores seed objects unchecked and without defaults, to plant a broken one.
	AllowInvalidSeeds bool
}

// Clientset is a versioned.Interface with the Actions and reactors of the generated fake.
type Clientset struct {
	testing.Fake
	discovery *fakediscovery.FakeDiscovery
	tracker   *tracker
}

var (
	_ versioned.Interface = &Clientset{}
	_ testing.FakeClient  = &Clientset{}
)

// NewClientset is New with default options. It panics on an invalid seed, naming the field.
func NewClientset(objects ...runtime.Object) *Clientset {
	clientset, err := New(Options{}, objects...)
	if err != nil {
		panic(err)
	}
	return clientset
}

// New returns a clientset that holds the given objects, or lists of them. A seed gets the server's
// defaults, a resourceVersion and, if it has none, a UID, generation 1 and managedFields. It keeps its status and
// the rest of its metadata.
func New(options Options, objects ...runtime.Object) (*Clientset, error) {
	if options.History < 0 {
		return nil, fmt.Errorf("strictfake: History is %d, and may not be negative", options.History)
	}
	server := memserver.New(memserver.Options{Clock: options.Clock, History: cmp.Or(options.History, 1000), Bare: true})
	adapter, adapterErr := newAdapter(server)
	seeder, seederErr := seed.New(server)
	if err := errors.Join(adapterErr, seederErr); err != nil {
		return nil, fmt.Errorf("strictfake: %w", err)
	}
	seeder.FieldValidation = metav1.FieldValidationStrict
	c := &Clientset{tracker: &tracker{adapter, seeder, options}}
	for _, object := range objects {
		if err := c.tracker.Add(object); err != nil {
			return nil, fmt.Errorf("strictfake: %w", err)
		}
	}
	c.Resources = memserver.Resources()
	c.discovery = &fakediscovery.FakeDiscovery{Fake: &c.Fake}
	c.AddReactor("*", "*", adapter.react)
	c.AddWatchReactor("*", adapter.reactToWatch)
	return c, nil
}

// Discovery lists our groups and their resources.
func (c *Clientset) Discovery() minor.Discovery { return c.discovery }

// Tracker reaches the objects without recording an action or running a reactor. Its Add seeds one.
// Its Create, Update, Patch and Apply are checked as the server's are, but write the status too, in one change.
func (c *Clientset) Tracker() testing.ObjectTracker { return c.tracker }

// IsWatchListSemanticsUnSupported makes informers list and then watch, as on the generated fake,
// so that a reactor on "list" reaches them.
func (c *Clientset) IsWatchListSemanticsUnSupported() bool { return true }
