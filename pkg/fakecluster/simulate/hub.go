package simulate

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"

	"github.com/ironpool-dev/ironpool/internal/server/memserver"
)

// Revision is a version of OSAC's operator.
type Revision int

// The revisions. They differ in how they choose a host, and in how they report jobs and failed templates.
// None changes the cluster's CRD: to have a hub's own schema too, give the cluster that CRD.
const (
	// WithHostTypes is osac-project/osac at a446890592.
	WithHostTypes Revision = iota
	// WithSelectors is osac-project/osac at 00e781217d, which selects hosts by labels alone.
	WithSelectors
	// WithoutRestarts behaves as WithHostTypes does, on a schema that has no restartTrigger and whose jobs are in status.jobs.
	WithoutRestarts
)

// Power is what switches a hub's hosts.
type Power int

// The ways to switch power.
const (
	// OpenStackPower boots a host that is off when it is restarted. Each provisioning wipes the host and leaves it on.
	OpenStackPower Power = iota
	// Metal3Power keeps a host that is off when it is restarted off for good. Only its first provisioning, and one with
	// another imageURL, switches it on.
	Metal3Power
)

// HubOptions tune a Hub. The zero value is the revision WithHostTypes, with hosts to spare and nothing that fails.
// The functions are called one at a time, from the Hub's goroutines.
type HubOptions struct {
	Revision Revision
	Power    Power
	// Step is how long one of the operator's passes over an instance takes. The default is 100 ms. As on a real hub,
	// another write in that time makes the pass conflict, and a job or a reboot that it has begun is begun again.
	Step time.Duration
	// Workers is how many passes may be under way at once. By default there is no limit. OSAC's operator has one.
	Workers int
	// Backoff is the wait after a first failed template. It doubles, up to 15 times that. The default is OSAC's 2 minutes.
	Backoff time.Duration
	// FillPools gives each BareMetalPool the instances that it lacks. It writes no pool's status, and shrinks none.
	FillPools bool
	// HasHost says whether a free host matches.
	HasHost func(hostType string, selector map[string]string) bool
	// RunTemplate returns the error that a provisioning job ends with.
	RunTemplate func(templateID, parameters string) error
	// Deprovision returns the error that the job ends with which wipes a deleted instance's host.
	Deprovision func(instance string) error
	// PowerWorks says whether the power of an instance's host can be read and set.
	PowerWorks func(instance string) bool
}

// Host is what has really happened to a simulated machine.
type Host struct {
	// On says whether it has power.
	On bool
	// Provisions counts the provisioning jobs that were started. On OpenStack each wipes the machine.
	Provisions int
	// Parameters are those of the last job that succeeded.
	Parameters string
	// Reboots counts the restarts that were carried out, and not only acknowledged.
	Reboots int
}

// Hub stands in for OSAC's operator, which gives each BareMetalInstance a host and provisions it.
type Hub struct {
	options       HubOptions
	client, pools dynamic.NamespaceableResourceInterface

	// turn is held while the options' functions may be called. A mutex would stop a synctest bubble's clock.
	turn chan struct{}
	// busy has an entry for each pass that is under way.
	busy chan struct{}

	mu    sync.Mutex
	hosts map[types.UID]host
}

// NewHub returns a Hub for the cluster of config. It does nothing until it is Run.
// On a fake cluster its requests are those of the user "system:serviceaccount:osac:operator", unless config impersonates another.
func NewHub(config *rest.Config, options HubOptions) (*Hub, error) {
	config = rest.CopyConfig(config)
	config.QPS, config.UserAgent = -1, hubManager
	if config.Host == memserver.Host && config.Impersonate.UserName == "" {
		config.Impersonate = rest.ImpersonationConfig{UserName: "system:serviceaccount:osac:operator", Groups: []string{"system:masters"}}
	}
	client, err := dynamic.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	options.Step = cmp.Or(options.Step, 100*time.Millisecond)
	options.Backoff = cmp.Or(options.Backoff, 2*time.Minute)
	osac := schema.GroupVersion{Group: "osac.openshift.io", Version: "v1alpha1"}
	return &Hub{
		options: options, client: client.Resource(osac.WithResource("baremetalinstances")), pools: client.Resource(osac.WithResource("baremetalpools")),
		turn: make(chan struct{}, 1), busy: make(chan struct{}, cmp.Or(options.Workers, math.MaxInt32)), hosts: map[types.UID]host{},
	}, nil
}

// Host returns the machine of the instance with this UID.
func (h *Hub) Host(instance types.UID) Host {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.hosts[instance].Host
}

// meet is for the first pass over an instance. One that has a host already, as after a restore, finds it as its spec had left it.
func (h *Hub) meet(first instance) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if _, isKnown := h.hosts[first.UID]; isKnown {
		return
	}
	var machine host
	if first.Spec.HostClass != "" {
		machine.On = cmp.Or(first.Status.RunStrategy, first.Spec.RunStrategy) == "Always"
		machine.deployed, machine.image = first.Spec.TemplateID != "noop", imageOf(first.Spec.TemplateParameters)
	}
	h.hosts[first.UID] = machine
}

func (h *Hub) machine(instance types.UID) host {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.hosts[instance]
}

func (h *Hub) setMachine(instance types.UID, machine host) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.hosts[instance] = machine
}

// Run plays the operator until ctx ends. The next pass makes up for a lost race or a server that is
// down. It fails on a write that the cluster's schema refuses, and on an instance that its revision's would.
func (h *Hub) Run(ctx context.Context) error {
	workers, ctx := errgroup.WithContext(ctx)
	changes := map[types.UID]chan struct{}{}
	changed := func(object any) {
		stored, exists := object.(*unstructured.Unstructured)
		if !exists {
			return
		}
		if changes[stored.GetUID()] == nil {
			w := &worker{Hub: h, client: h.client.Namespace(stored.GetNamespace()), stored: stored, changed: make(chan struct{}, 1)}
			changes[stored.GetUID()] = w.changed
			workers.Go(func() error { return w.run(ctx) })
		}
		select {
		case changes[stored.GetUID()] <- struct{}{}:
		default: // It is told already.
		}
	}
	_, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ObjectType: &unstructured.Unstructured{},
		ListerWatcher: &cache.ListWatch{
			ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
				return h.client.List(ctx, options)
			},
			WatchFuncWithContext: h.client.Watch,
		},
		Handler: cache.ResourceEventHandlerFuncs{AddFunc: changed, UpdateFunc: func(_, object any) { changed(object) }, DeleteFunc: changed},
	})
	if h.options.FillPools {
		workers.Go(func() error { return h.fillPools(ctx) })
	}
	informer.RunWithContext(ctx)
	if err := workers.Wait(); err != nil {
		return fmt.Errorf("play OSAC's operator: %w", err)
	}
	return nil
}
