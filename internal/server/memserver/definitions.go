package memserver

import (
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	crdclientset "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset"
	crdclient "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset/typed/apiextensions/v1"
	crdinformers "k8s.io/apiextensions-apiserver/pkg/client/informers/externalversions"
	"k8s.io/apiextensions-apiserver/pkg/controller/establish"
	"k8s.io/apiextensions-apiserver/pkg/controller/finalizer"
	crdstatus "k8s.io/apiextensions-apiserver/pkg/controller/status"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	registryrest "k8s.io/apiserver/pkg/registry/rest"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"

	"github.com/ironpool-dev/ironpool/internal/kinds/allcrds"
	"github.com/ironpool-dev/ironpool/internal/server/builtin"
	"github.com/ironpool-dev/ironpool/internal/server/memstore"
)

// definitions are a cluster's CRDs. They are read from the store, so none is served late.
type definitions struct {
	server           *Server
	startControllers func() error

	mu     sync.Mutex
	byName map[string]definition
}

// definition is a CRD at one revision. It has nothing compiled until it is established.
type definition struct {
	revision int64
	*compiled
}

// Established is a server's CRDs, for other servers to start with at no cost.
type Established []preinstalled

// preinstalled is a CRD as the server has it once established. It is not compiled if clusters cannot share that.
type preinstalled struct {
	record *memstore.Record
	*compiled
}

var ours = sync.OnceValue(func() (all Established) {
	for _, crd := range allcrds.All() {
		apiextensionsv1.SetObjectDefaults_CustomResourceDefinition(crd)
		registryrest.FillObjectMetaSystemFields(crd)
		crd.Generation = 1
		crd.Status.AcceptedNames = crd.Spec.Names
		for _, condition := range []apiextensionsv1.CustomResourceDefinitionCondition{
			{Type: apiextensionsv1.NamesAccepted, Reason: "NoConflicts", Message: "no conflicts found"},
			{Type: apiextensionsv1.Established, Reason: "InitialNamesAccepted", Message: "the initial names have been accepted"},
		} {
			condition.Status = apiextensionsv1.ConditionTrue
			apihelpers.SetCRDCondition(crd, condition)
		}
		data, err := json.Marshal(crd)
		utilruntime.Must(err) // these are constants
		c, err := compile(crd, nil)
		utilruntime.Must(err)
		all = append(all, preinstalled{memstore.NewRecord(builtin.Definitions, crd, data), c})
	}
	return all
})

func newDefinitions(server *Server, options Options) *definitions {
	d := &definitions{server: server, byName: map[string]definition{}}
	d.startControllers = sync.OnceValue(d.runControllers)
	first := options.Established
	if first == nil {
		first = ours()
	}
	for _, crd := range first {
		if slices.Contains(options.Without, crd.record.Name) {
			continue
		}
		if revision := server.store.Plant(crd.record); crd.compiled != nil {
			d.byName[crd.record.Name] = definition{revision, crd.compiled}
		}
	}
	return d
}

// Established returns the CRDs that the server has now.
func (s *Server) Established() (all Established, err error) {
	for _, record := range s.store.All(builtin.Definitions) {
		c, err := s.definitions.get(record.Name)
		if err != nil {
			return nil, err
		}
		if c != nil && callsWebhook(c.crd) {
			c = nil
		}
		all = append(all, preinstalled{record, c})
	}
	return all, nil
}

// get returns nil unless a CRD is established. If it has changed since the last call, the watches on its objects end.
func (d *definitions) get(name string) (*compiled, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	record, known := d.server.store.Get(memstore.Key(builtin.Definitions, "", name)), d.byName[name]
	if record != nil && record.Revision == known.revision {
		return known.compiled, nil
	}
	current, err := d.decode(record)
	if err != nil {
		return nil, err
	}
	if known.compiled != nil && (current.compiled == nil || !reflect.DeepEqual(known.crd.Spec, current.crd.Spec)) {
		d.server.store.EndWatches(schema.ParseGroupResource(name))
	}
	if d.byName[name] = current; record == nil {
		delete(d.byName, name)
	}
	return current.compiled, nil
}

func (d *definitions) decode(record *memstore.Record) (decoded definition, err error) {
	if record == nil {
		return decoded, nil
	}
	decoded.revision = record.Revision
	crd := &apiextensionsv1.CustomResourceDefinition{}
	if err := json.Unmarshal(record.Data, crd); err != nil || !apihelpers.IsCRDConditionTrue(crd, apiextensionsv1.Established) {
		return decoded, err
	}
	decoded.compiled, err = compile(crd, &d.server.route)
	return decoded, err
}

// established returns the CRDs that are served, by name.
func (d *definitions) established() (all []*compiled, err error) {
	for _, record := range d.server.store.All(builtin.Definitions) {
		c, err := d.get(record.Name)
		if err != nil {
			return nil, err
		}
		if c != nil {
			all = append(all, c)
		}
	}
	return all, nil
}

func (d *definitions) handlerFor(resource schema.GroupResource) (http.Handler, error) {
	c, err := d.get(resource.String())
	if c == nil {
		return nil, err
	}
	return c, nil
}

// afterWrite wraps a handler that writes CRDs with what must follow.
func (d *definitions) afterWrite(write http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if err := d.startControllers(); err != nil {
			Fail(w, r, err)
			return
		}
		write.ServeHTTP(w, r)
		d.mu.Lock()
		names := slices.Collect(maps.Keys(d.byName))
		d.mu.Unlock()
		for _, name := range names {
			if _, err := d.get(name); err != nil {
				utilruntime.HandleErrorWithContext(r.Context(), err, "Cannot serve a CRD", "name", name)
			}
		}
	})
}

// runControllers starts the real server's loops that accept a CRD's names, establish it, and delete its objects with it.
func (d *definitions) runControllers() error {
	s := d.server
	client, err := crdclientset.NewForConfig(s.loopback())
	if err != nil {
		return err
	}
	informer := crdinformers.NewSharedInformerFactory(client, 0).Apiextensions().V1().CustomResourceDefinitions()
	writer := statusWriter{client.ApiextensionsV1().CustomResourceDefinitions(), s.open.Done()}
	naming := crdstatus.NewNamingConditionController(klog.Background(), informer, writer)
	establishing := establish.NewEstablishingController(informer, writer)
	finalizing := finalizer.NewCRDFinalizer(informer, writer, d)
	queue := func(object any) { establishing.QueueCRD(object.(metav1.Object).GetName(), 0) }
	if _, err := informer.Informer().
		AddEventHandler(cache.ResourceEventHandlerFuncs{AddFunc: queue, UpdateFunc: func(_, object any) { queue(object) }}); err != nil {
		return err
	}
	s.Go(informer.Informer().RunWithContext)
	for _, run := range []func(context.Context){
		naming.RunWithContext,
		establishing.RunWithContext,
		func(ctx context.Context) {
			finalizing.RunWithContext(5, memstore.Unpaged(memstore.WithStore(ctx, s.store)))
		},
	} {
		s.Go(func(ctx context.Context) {
			// Left to themselves they would poll for this, ten times a second.
			select {
			case <-informer.Informer().HasSyncedChecker().Done():
			case <-ctx.Done():
			}
			run(klog.NewContext(ctx, klog.Background().V(1)))
		})
	}
	return nil
}

// statusWriter keeps the controllers from failing on a write that Close cuts off. They would log it and
// sleep, and Close cannot wait for their workers.
type statusWriter struct {
	crdclient.CustomResourceDefinitionInterface
	closing <-chan struct{}
}

func (w statusWriter) CustomResourceDefinitions() crdclient.CustomResourceDefinitionInterface {
	return w
}

func (w statusWriter) UpdateStatus(
	ctx context.Context,
	crd *apiextensionsv1.CustomResourceDefinition,
	options metav1.UpdateOptions,
) (*apiextensionsv1.CustomResourceDefinition, error) {
	written, err := w.CustomResourceDefinitionInterface.UpdateStatus(ctx, crd, options)
	select {
	case <-w.closing:
		return crd, nil
	default:
		return written, err
	}
}

// GetCustomResourceListerCollectionDeleter implements finalizer.CRClientGetter.
func (d *definitions) GetCustomResourceListerCollectionDeleter(
	crd *apiextensionsv1.CustomResourceDefinition,
) (finalizer.ListerCollectionDeleter, error) {
	c, err := compile(crd, &d.server.route)
	if err != nil {
		return nil, err
	}
	return c.direct.GetCustomResourceListerCollectionDeleter(c.crd)
}

// loopback is how the server's own loops reach it.
func (s *Server) loopback() *rest.Config {
	config := s.Config(s)
	config.UserAgent = "kube-apiserver"
	return config
}
