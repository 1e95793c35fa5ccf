// Package memserver serves ironpool's kinds from a memstore, with the API server's own handler for
// custom resources: its decoding, strategies, field manager and errors.
package memserver

import (
	"fmt"
	"net/http"
	"path"
	"strings"
	"sync"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	crdserver "k8s.io/apiextensions-apiserver/pkg/apiserver"
	crdinformers "k8s.io/apiextensions-apiserver/pkg/client/informers/externalversions"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/audit"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/authorization/authorizerfactory"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/apiserver/pkg/registry/generic"
	"k8s.io/apiserver/pkg/storage"
	"k8s.io/apiserver/pkg/storage/storagebackend"
	"k8s.io/apiserver/pkg/storage/storagebackend/factory"
	"k8s.io/client-go/tools/cache"
	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/ironpool-dev/ironpool/api/crds"
	"github.com/ironpool-dev/ironpool/internal/memstore"
)

// The real server's defaults.
const (
	requestTimeout  = time.Minute
	minWatchTimeout = 30 * time.Minute
	maxBodyBytes    = 3 << 20
)

// definitions are the CRDs as the server would have them once established.
var definitions = sync.OnceValue(func() []*apiextensionsv1.CustomResourceDefinition {
	all := crds.All()
	for _, crd := range all {
		apiextensionsv1.SetObjectDefaults_CustomResourceDefinition(crd)
		crd.UID = types.UID(crd.Name)
		crd.Status.AcceptedNames = crd.Spec.Names
		crd.Status.Conditions = []apiextensionsv1.CustomResourceDefinitionCondition{{Type: apiextensionsv1.Established, Status: apiextensionsv1.ConditionTrue}}
	}
	return all
})

// shared holds compiled schemas and no objects, and runs no goroutine, so one serves every store.
var shared = sync.OnceValues(build)

func build() (http.Handler, error) {
	informer := crdinformers.NewSharedInformerFactory(nil, 0).Apiextensions().V1().CustomResourceDefinitions() // never started
	for _, crd := range definitions() {
		if err := informer.Informer().GetStore().Add(crd); err != nil {
			return nil, err
		}
	}
	return crdserver.NewCustomResourceDefinitionHandler(nil, nil, informer, http.NotFoundHandler(), storageOptions{}, nil, nil, nil, nil, 1,
		authorizerfactory.NewAlwaysAllowAuthorizer(), requestTimeout, minWatchTimeout, map[string]*spec.Schema{}, maxBodyBytes)
}

// Handler serves the resources of our kinds from a store. It has no discovery, admission or authorization.
func Handler(store *memstore.Store) (http.Handler, error) {
	get := shared
	// The handler has a WaitGroup, and sharing one across the edge of a testing/synctest bubble is fatal.
	// Only a bubble's clock has no monotonic reading.
	if now := time.Now(); !strings.Contains(now.String(), " m=") {
		get = build
	}
	handler, err := get()
	if err != nil {
		return nil, fmt.Errorf("build the custom resource handler: %w", err)
	}
	parser := request.RequestInfoFactory{APIPrefixes: sets.NewString("apis")}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		info, err := parser.NewRequestInfo(r)
		if err != nil || !info.IsResourceRequest {
			http.NotFound(w, r)
			return
		}
		ctx := request.WithUser(request.WithRequestInfo(memstore.WithStore(audit.WithAuditContext(r.Context()), store), info), &user.DefaultInfo{Name: "strictfake"})
		handler.ServeHTTP(w, r.WithContext(request.WithReceivedTimestamp(ctx, time.Now())))
	}), nil
}

// Key is where an object is in a store.
func Key(resource schema.GroupResource, namespace, name string) string {
	return path.Join("/", resource.Group, resource.Resource, namespace, name)
}

type storageOptions struct{}

func (storageOptions) GetRESTOptions(resource schema.GroupResource, _ runtime.Object) (generic.RESTOptions, error) {
	return generic.RESTOptions{
		StorageConfig:           &storagebackend.ConfigForResource{GroupResource: resource, Config: storagebackend.Config{Codec: unstructured.UnstructuredJSONScheme}},
		ResourcePrefix:          Key(resource, "", ""),
		EnableGarbageCollection: true, // for its finalizers; nothing collects
		DeleteCollectionWorkers: 1,
		Decorator: func(_ *storagebackend.ConfigForResource, _ string, _ func(runtime.Object) (string, error), newObject, _ func() runtime.Object,
			_ storage.AttrFunc, _ storage.IndexerFuncs, _ *cache.Indexers,
		) (storage.Interface, factory.DestroyFunc, error) {
			return memstore.Storage{New: newObject}, func() {}, nil
		},
	}, nil
}
