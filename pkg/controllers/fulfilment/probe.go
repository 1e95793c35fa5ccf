package fulfilment

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	osacv1alpha1 "github.com/ironpool-dev/ironpool/api/osac/v1alpha1"
)

// A hub that stalls is noticed within the sum of these, however many orders it has.
const (
	probeInterval = 10 * time.Second
	probeTimeout  = 15 * time.Second
)

// observation is the outcome of one look at a hub.
type observation struct {
	// asked is when the look began. It is zero until the first has ended.
	asked time.Time
	// fault says that the hub does not answer.
	fault   error
	cluster string
	schema  hubSchema
	// schemaFault holds up only new orders.
	schemaFault error
}

// probe looks at a hub now and then, apart from its workers, which a stalled hub keeps busy.
type probe struct {
	seen  atomic.Pointer[observation]
	poked chan struct{}
}

func newProbe() *probe {
	p := &probe{poked: make(chan struct{}, 1)}
	p.seen.Store(&observation{})
	return p
}

func (p *probe) last() observation { return *p.seen.Load() }

// poke asks for a look soon.
func (p *probe) poke() {
	select {
	case p.poked <- struct{}{}:
	default:
	}
}

// watchOver probes the hub until ctx ends.
func (h *hub) watchOver(ctx context.Context) {
	for {
		seen := h.observe(ctx)
		if ctx.Err() != nil {
			return
		}
		before := h.probe.seen.Swap(&seen)
		if (before.fault == nil) != (seen.fault == nil) || before.cluster != seen.cluster {
			h.front.wake(byHub, h.name)
		}
		h.front.wake(byHub, "")
		select {
		case <-ctx.Done():
			return
		case <-h.probe.poked:
		case <-time.After(probeInterval):
		}
	}
}

func (h *hub) observe(ctx context.Context) observation {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	seen := observation{asked: time.Now()}
	if seen.cluster, seen.fault = h.identity(ctx); seen.fault != nil {
		return seen
	}
	if _, seen.fault = h.metadata.List(ctx, metav1.ListOptions{Limit: 1}); seen.fault != nil {
		return seen
	}
	seen.schema, seen.schemaFault = h.readSchema(ctx)
	return seen
}

// identity tells one cluster from another, with no right outside the hub's namespace.
func (h *hub) identity(ctx context.Context) (string, error) {
	namespace, err := h.core.Namespaces().Get(ctx, h.namespace, metav1.GetOptions{})
	if apierrors.IsForbidden(err) {
		err = fmt.Errorf("%w; apply this version's hub.yaml", err)
	}
	if err != nil {
		return "", err
	}
	return string(namespace.UID), nil
}

// hubSchema is the schema of an instance's spec on a hub.
type hubSchema struct {
	Required   []string            `json:"required"`
	Properties map[string]struct{} `json:"properties"`
}

// readSchema reads the OpenAPI document, which needs no right.
func (h *hub) readSchema(ctx context.Context) (hubSchema, error) {
	var document struct {
		Components struct {
			Schemas map[string]struct {
				Properties struct {
					Spec hubSchema `json:"spec"`
				} `json:"properties"`
			} `json:"schemas"`
		} `json:"components"`
	}
	text, err := h.core.RESTClient().Get().AbsPath("/openapi/v3/apis", osacv1alpha1.SchemeGroupVersion.String()).
		SetHeader("Accept", "application/json").DoRaw(ctx)
	if err == nil {
		err = json.Unmarshal(text, &document)
	}
	if err != nil {
		return hubSchema{}, fmt.Errorf("read its schema: %w", err)
	}
	model, found := document.Components.Schemas["io.openshift.osac.v1alpha1.BareMetalInstance"]
	if !found {
		return hubSchema{}, errors.New("it publishes no schema of BareMetalInstance")
	}
	return model.Properties.Spec, nil
}

func (s hubSchema) accepts(item catalogItem) error {
	_, hasHostType := s.Properties["hostType"]
	switch {
	case item.HostType != "" && !hasHostType:
		return errors.New("it has no host types: give the catalog item a selector instead")
	case item.HostType == "" && slices.Contains(s.Required, "hostType"):
		return errors.New("it needs a hostType in the catalog item")
	}
	return nil
}
