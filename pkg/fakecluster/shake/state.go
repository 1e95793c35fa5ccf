package shake

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/ironpool-dev/ironpool/internal/server/builtin"
	"github.com/ironpool-dev/ironpool/internal/server/memserver"
	"github.com/ironpool-dev/ironpool/internal/server/memstore"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster"
)

// state is a cluster's objects in the order of their names, without those that say nothing of the controller.
type state []unstructured.Unstructured

func (s state) find(name string) *unstructured.Unstructured {
	i, isFound := slices.BinarySearchFunc(s, name, func(object unstructured.Unstructured, name string) int { return strings.Compare(nameOf(&object), name) })
	if !isFound {
		return nil
	}
	return &s[i]
}

// view follows every change of a cluster, also those of its own loops.
type view struct {
	server        *memserver.Server
	store         *memstore.Store
	client        dynamic.Interface
	runsWorkloads bool

	mu sync.Mutex
	// stale are the resources that have changed since they were listed.
	stale    sets.Set[schema.GroupResource]
	last     memstore.Identity
	lastTime time.Time

	// looking guards the rest.
	looking sync.Mutex
	listed  map[schema.GroupResource]state
}

func newView(cluster *fakecluster.Cluster, options fakecluster.Options, onChange func()) (v *view, err error) {
	server := memserver.Of(cluster.Config())
	v = &view{
		server: server, store: server.Store(), runsWorkloads: options.Workloads || options.PodFate != nil,
		stale: sets.New[schema.GroupResource](), listed: map[schema.GroupResource]state{},
	}
	config := server.Config(server)
	config.WarningHandler = rest.NoWarnings{}
	if v.client, err = dynamic.NewForConfig(config); err != nil {
		return nil, err
	}
	v.store.Follow(func(change memstore.Change) {
		changed := change.Identity()
		if isRoutine(changed.Resource) {
			return
		}
		onChange()
		v.mu.Lock()
		defer v.mu.Unlock()
		if changed.Resource == builtin.Definitions {
			return // They are large, and nothing owns them.
		}
		v.stale.Insert(changed.Resource)
		// A pod in a crash loop changes for ever, and is not the controller's to settle.
		if !v.isDerived(changed.Resource, changed.Owners) {
			v.last, v.lastTime = changed, time.Now()
		}
	})
	return v, nil
}

// isDerived is true of what the cluster makes of a workload. It bears the marks of the workload's history, whose status tells the rest.
func (v *view) isDerived(resource schema.GroupResource, owners []metav1.OwnerReference) bool {
	if !v.runsWorkloads || resource.Resource == "persistentvolumeclaims" {
		return false
	}
	return resource.Resource == "persistentvolumes" || slices.ContainsFunc(owners, func(owner metav1.OwnerReference) bool {
		return (owner.APIVersion == "apps/v1" || owner.APIVersion == "batch/v1") && slices.Contains([]string{"pods", "replicasets", "controllerrevisions"}, resource.Resource)
	})
}

func (v *view) lastChange() (memstore.Identity, time.Time) {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.last, v.lastTime
}

func (v *view) look(ctx context.Context) (objects state, err error) {
	v.looking.Lock()
	defer v.looking.Unlock()
	v.mu.Lock()
	stale := v.stale
	v.stale = sets.New[schema.GroupResource]()
	v.mu.Unlock()
	for resource := range stale {
		if v.listed[resource], err = v.list(context.WithoutCancel(ctx), resource); err != nil {
			return nil, err
		}
	}
	objects = slices.Concat(slices.Collect(maps.Values(v.listed))...)
	slices.SortFunc(objects, func(a, b unstructured.Unstructured) int { return strings.Compare(nameOf(&a), nameOf(&b)) })
	return objects, nil
}

func (v *view) list(ctx context.Context, resource schema.GroupResource) (_ state, err error) {
	if len(v.store.All(resource)) == 0 {
		return nil, nil
	}
	stored, err := v.server.StoredVersion(resource)
	if err != nil {
		return nil, err
	}
	list, err := v.client.Resource(stored).List(ctx, metav1.ListOptions{LabelSelector: "!kubernetes.io/bootstrapping"})
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(list.Items, func(object unstructured.Unstructured) bool { return v.isDerived(resource, object.GetOwnerReferences()) }), nil
}

// shiftCounters uses up resource versions, addresses and node ports: more than a few stray writes could make up for.
func (v *view) shiftCounters() {
	for range 50 {
		v.store.Serial()
		v.store.Touch(memstore.Key(corev1.Resource("namespaces"), "", corev1.NamespaceNodeLease))
	}
}

func describe(object memstore.Identity) string {
	return object.Resource.String() + " " + path.Join(object.Namespace, object.Name)
}
