package simulate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
)

// Revision is a version of OSAC's operator.
type Revision int

// The revisions. They differ in how they choose a host, and in how they report jobs and failed templates.
// None changes the cluster's CRD: to have a hub's own schema too, give the cluster that CRD.
const (
	// August is osac-project/osac at a446890592.
	August Revision = iota
	// Newer is osac-project/osac at 00e781217d, which selects hosts by labels alone.
	Newer
	// June has August's behaviour on the older schema, whose jobs are in status.jobs.
	June
)

// HubOptions tune a Hub. The zero value is the revision August, with hosts to spare and nothing that fails.
// The functions are called from the Hub's goroutine.
type HubOptions struct {
	Revision Revision
	// Step is the time between two of the operator's passes over an instance. The default is 100 ms.
	Step time.Duration
	// Backoff is the wait after a first failed template. It doubles, up to 15 times that. The default is OSAC's 2 minutes.
	Backoff time.Duration
	// HasHost says whether a free host matches.
	HasHost func(hostType string, selector map[string]string) bool
	// RunTemplate returns the error that a provisioning job ends with.
	RunTemplate func(templateID, parameters string) error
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
	options HubOptions
	client  dynamic.NamespaceableResourceInterface

	mu    sync.Mutex
	hosts map[types.UID]host
}

// NewHub returns a Hub for the cluster of config. It does nothing until it is Run.
func NewHub(config *rest.Config, options HubOptions) (*Hub, error) {
	config = rest.CopyConfig(config)
	config.QPS = -1
	client, err := dynamic.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	options.Step = cmp.Or(options.Step, 100*time.Millisecond)
	options.Backoff = cmp.Or(options.Backoff, 2*time.Minute)
	instances := schema.GroupVersionResource{Group: "osac.openshift.io", Version: "v1alpha1", Resource: "baremetalinstances"}
	return &Hub{options: options, client: client.Resource(instances), hosts: map[types.UID]host{}}, nil
}

// Host returns the machine of the instance with this UID.
func (h *Hub) Host(instance types.UID) Host {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.hosts[instance].Host
}

// Run plays the operator until ctx ends. The next pass makes up for a lost race or a server that is
// down. It fails on a write that the cluster's schema refuses, and on an instance that its revision's would.
func (h *Hub) Run(ctx context.Context) error {
	ticker := time.NewTicker(h.options.Step)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
		}
		list, err := h.client.List(ctx, metav1.ListOptions{})
		if err != nil {
			continue
		}
		for _, stored := range list.Items {
			if _, selects, _ := unstructured.NestedFieldNoCopy(stored.Object, "spec", "selector"); !selects && h.options.Revision == Newer {
				return fmt.Errorf("play OSAC's operator: a hub of this revision refuses BareMetalInstance %q, which has no spec.selector", stored.GetName())
			}
			if err := h.reconcile(ctx, &stored); apierrors.IsInvalid(err) {
				return fmt.Errorf("play OSAC's operator: %w", err)
			}
		}
	}
}

// reconcile makes one pass, and writes whole objects as the operator does. The machine changes only if the write lands.
func (h *Hub) reconcile(ctx context.Context, stored *unstructured.Unstructured) error {
	var before instance
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(stored.Object, &before); err != nil {
		return err
	}
	h.mu.Lock()
	p := pass{options: h.options, instance: before.clone(), host: h.hosts[before.UID]}
	h.mu.Unlock()
	p.run()

	// Whoever sees the write, and then asks for the machine, must find it changed.
	h.mu.Lock()
	defer h.mu.Unlock()
	client, options := h.client.Namespace(before.Namespace), metav1.UpdateOptions{FieldManager: "hub-operator"}
	var err error
	switch after := p.instance; {
	case !equality.Semantic.DeepEqual(before.Status, after.Status):
		if stored.Object["status"], err = runtime.DefaultUnstructuredConverter.ToUnstructured(&after.Status); err == nil {
			_, err = client.UpdateStatus(ctx, stored, options)
		}
	case !equality.Semantic.DeepEqual(before.Spec, after.Spec) || !slices.Equal(before.Finalizers, after.Finalizers):
		stored.SetFinalizers(after.Finalizers)
		for field, value := range map[string]string{
			"externalHostID": after.Spec.ExternalHostID, "externalHostName": after.Spec.ExternalHostName, "hostClass": after.Spec.HostClass,
		} {
			if value != "" {
				err = errors.Join(err, unstructured.SetNestedField(stored.Object, value, "spec", field))
			}
		}
		if err == nil {
			_, err = client.Update(ctx, stored, options)
		}
	}
	if err == nil {
		h.hosts[before.UID] = p.host
	}
	return err
}
