// Package workloads stands in for what makes workloads run on a cluster: the controllers of Deployments, ReplicaSets,
// StatefulSets, DaemonSets and Jobs, the scheduler, the kubelets and a storage driver.
//
// One worker runs them all and reads the store, so none needs an informer or expectations. Objects are created and
// deleted by requests, which admission sees. Statuses go straight to the store.
package workloads

import (
	"context"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/klog/v2"
	"k8s.io/utils/ptr"

	"github.com/ironpool-dev/ironpool/internal/server/memserver"
	"github.com/ironpool-dev/ironpool/internal/server/memstore"
)

var (
	deployments    = appsv1.Resource("deployments")
	replicaSets    = appsv1.Resource("replicasets")
	statefulSets   = appsv1.Resource("statefulsets")
	daemonSets     = appsv1.Resource("daemonsets")
	revisions      = appsv1.Resource("controllerrevisions")
	jobs           = batchv1.Resource("jobs")
	pods           = corev1.Resource("pods")
	nodes          = corev1.Resource("nodes")
	namespaces     = corev1.Resource("namespaces")
	accounts       = corev1.Resource("serviceaccounts")
	claims         = corev1.Resource("persistentvolumeclaims")
	volumes        = corev1.Resource("persistentvolumes")
	storageClasses = storagev1.Resource("storageclasses")
)

// key names an object to look at. With no name it stands for all of a namespace, or of the cluster.
type key struct {
	resource        schema.GroupResource
	namespace, name string
}

type runner struct {
	store  *memstore.Store
	client kubernetes.Interface
	queue  workqueue.TypedRateLimitingInterface[key]
	syncs  map[schema.GroupResource]func(context.Context, *memstore.Record) error
	fateOf func(*corev1.Pod) Fate

	// Only the worker uses the rest. An entry lasts as long as its object.
	current  key
	runs     map[key]*run
	backoffs map[key]*backoff
	// unplaced are the pods that wait for a node or a claim.
	unplaced sets.Set[key]
	// turn counts the pods that have been given a node.
	turn int
}

// Start runs the workloads until the server closes. fateOf may be nil.
func Start(server *memserver.Server, fateOf func(*corev1.Pod) Fate) error {
	config := server.Config(server)
	config.UserAgent, config.ContentType, config.WarningHandler = "kube-controller-manager", runtime.ContentTypeProtobuf, rest.NoWarnings{}
	config.Impersonate = rest.ImpersonationConfig{UserName: user.KubeControllerManager, Groups: []string{user.SystemPrivilegedGroup}}
	client, err := kubernetes.NewForConfig(config)
	if err != nil {
		return err
	}
	r := &runner{
		store: server.Store(), client: client, fateOf: fateOf,
		queue: workqueue.NewTypedRateLimitingQueue(workqueue.NewTypedItemExponentialFailureRateLimiter[key](5*time.Millisecond, time.Minute)),
		runs:  map[key]*run{}, backoffs: map[key]*backoff{}, unplaced: sets.New[key](),
	}
	if fateOf == nil {
		r.fateOf = usualFate
	}
	r.syncs = map[schema.GroupResource]func(context.Context, *memstore.Record) error{
		deployments: reading(r.syncDeployment), replicaSets: reading(r.syncReplicaSet), statefulSets: reading(r.syncStatefulSet),
		daemonSets: reading(r.syncDaemonSet), jobs: reading(r.syncJob), pods: reading(r.syncPod),
		claims: reading(r.syncClaim), volumes: reading(r.syncVolume), namespaces: r.syncNamespace,
	}
	// The first namespaces have their accounts by the time the cluster is handed out.
	for _, namespace := range r.store.All(namespaces) {
		if err := r.syncNamespace(context.Background(), namespace); err != nil {
			return err
		}
	}
	r.store.Follow(r.notice)
	server.Go(r.work)
	return nil
}

func reading[T any, P memstore.Stored[T]](sync func(context.Context, P) error) func(context.Context, *memstore.Record) error {
	return func(ctx context.Context, record *memstore.Record) error {
		return sync(ctx, memstore.Read[T, P](record))
	}
}

var controllerResources = map[string]schema.GroupResource{
	"Deployment": deployments, "ReplicaSet": replicaSets, "StatefulSet": statefulSets, "DaemonSet": daemonSets, "Job": jobs,
}

// notice queues what a change may give work.
func (r *runner) notice(change memstore.Change) {
	changed := change.Identity()
	if r.syncs[changed.Resource] != nil {
		r.queue.Add(key{changed.Resource, changed.Namespace, changed.Name})
	}
	for _, record := range []*memstore.Record{change.Old, change.Current} {
		if owner := controllerOf(record); owner != nil && r.syncs[controllerResources[owner.Kind]] != nil {
			r.queue.Add(key{controllerResources[owner.Kind], changed.Namespace, owner.Name})
		}
	}
	var others []schema.GroupResource
	switch changed.Resource {
	case nodes:
		others = []schema.GroupResource{daemonSets, pods}
	case storageClasses:
		others = []schema.GroupResource{claims}
	case claims:
		others = []schema.GroupResource{pods}
	case accounts:
		r.queue.Add(key{resource: namespaces, name: changed.Namespace})
	}
	for _, resource := range others {
		r.queue.Add(key{resource: resource, namespace: changed.Namespace})
	}
	if changed.Resource == claims && change.Current == nil {
		r.queue.Add(key{resource: volumes, name: volumeNameOf(changed.UID)})
	}
}

// controllerOf allocates nothing, since each sync of a workload asks it of every pod of the namespace.
func controllerOf(record *memstore.Record) *metav1.OwnerReference {
	if record == nil {
		return nil
	}
	for i, owner := range record.Owners {
		if ptr.Deref(owner.Controller, false) {
			return &record.Owners[i]
		}
	}
	return nil
}

func (r *runner) work(ctx context.Context) {
	context.AfterFunc(ctx, r.queue.ShutDown)
	ctx = memstore.WithStore(ctx, r.store)
	for next, done := r.queue.Get(); !done; next, done = r.queue.Get() {
		err := r.sync(ctx, next)
		if err == nil || ctx.Err() != nil {
			r.queue.Forget(next)
			r.queue.Done(next)
			continue
		}
		isRoutine := apierrors.IsConflict(err) || apierrors.IsNotFound(err) || apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause)
		if !isRoutine && r.queue.NumRequeues(next) == 0 {
			klog.FromContext(ctx).Error(err, "The fake cluster cannot run a workload, and goes on trying", "resource", next.resource, "name", klog.KRef(next.namespace, next.name))
		}
		r.queue.AddRateLimited(next)
		r.queue.Done(next)
	}
}

func (r *runner) sync(ctx context.Context, at key) error {
	if at.name == "" {
		r.queueAll(at)
		return nil
	}
	r.current = at
	r.unplaced.Delete(at)
	record := r.store.Get(memstore.Key(at.resource, at.namespace, at.name))
	if record == nil {
		delete(r.runs, at)
		delete(r.backoffs, at)
		return nil
	}
	return r.syncs[at.resource](ctx, record)
}

func (r *runner) queueAll(all key) {
	for _, record := range r.store.In(all.resource, all.namespace) {
		if each := (key{all.resource, record.Namespace, record.Name}); all.resource != pods || r.unplaced.Has(each) {
			r.queue.Add(each)
		}
	}
}

// hasCome says whether a time has come. If it has not, the current object is looked at again when it does.
func (r *runner) hasCome(due time.Time) bool {
	left := time.Until(due)
	if left > 0 {
		r.queue.AddAfter(r.current, left)
	}
	return left <= 0
}

func seconds[N int32 | int64](count N) time.Duration { return time.Duration(count) * time.Second }

func (r *runner) syncNamespace(ctx context.Context, namespace *memstore.Record) error {
	if namespace.Deleting || r.store.Get(memstore.Key(accounts, namespace.Name, "default")) != nil {
		return nil
	}
	_, err := r.client.CoreV1().ServiceAccounts(namespace.Name).Create(ctx, &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: "default"}}, metav1.CreateOptions{})
	return err
}
