package memserver

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	crdserver "k8s.io/apiextensions-apiserver/pkg/apiserver"
	crdinformers "k8s.io/apiextensions-apiserver/pkg/client/informers/externalversions"
	"k8s.io/apiextensions-apiserver/pkg/controller/finalizer"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/apiserver/pkg/registry/generic"
	webhookutil "k8s.io/apiserver/pkg/util/webhook"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"k8s.io/utils/lru"

	"github.com/ironpool-dev/ironpool/internal/server/access"
	"github.com/ironpool-dev/ironpool/internal/server/builtin"
	"github.com/ironpool-dev/ironpool/internal/server/memstore"
	"github.com/ironpool-dev/ironpool/internal/server/webhooks"
)

const (
	requestTimeout = time.Minute
	// keptCompiled is how many CRDs stay compiled for the clusters to come.
	keptCompiled = 64
)

// compiled serves the objects of one CRD. It holds schemas and no objects, and runs no goroutine,
// so every cluster with an equal CRD shares it.
type compiled struct {
	crd *apiextensionsv1.CustomResourceDefinition
	// digest is the same for equal CRDs.
	digest [sha256.Size]byte
	// Around any admission the server parses managedFields again, so requests that need none go to a handler that has none.
	admitting, direct customHandler
}

type customHandler interface {
	http.Handler
	finalizer.CRClientGetter
}

var compiledByContent = lru.New(keptCompiled)

// compile returns what serves a CRD. The schemas are compiled at the first request.
func compile(stored *apiextensionsv1.CustomResourceDefinition, route *webhooks.Route) (*compiled, error) {
	crd := &apiextensionsv1.CustomResourceDefinition{
		ObjectMeta: metav1.ObjectMeta{Name: stored.Name, UID: types.UID(stored.Name)},
		Spec:       stored.Spec,
		Status: apiextensionsv1.CustomResourceDefinitionStatus{
			AcceptedNames: stored.Status.AcceptedNames,
			// With no time: the handler delays a create for two seconds after it, for other servers' sake.
			Conditions: []apiextensionsv1.CustomResourceDefinitionCondition{
				{Type: apiextensionsv1.Established, Status: apiextensionsv1.ConditionTrue},
			},
		},
	}
	if stored.DeletionTimestamp != nil {
		crd.Status.Conditions = append(crd.Status.Conditions,
			apiextensionsv1.CustomResourceDefinitionCondition{Type: apiextensionsv1.Terminating, Status: apiextensionsv1.ConditionTrue})
	}
	content, err := json.Marshal(crd)
	if err != nil {
		return nil, err
	}
	digest := sha256.Sum256(content)
	if callsWebhook(crd) {
		// The route is one cluster's, so no other can share this.
		return newCompiled(crd, digest, route.Wrap)
	}
	if known, found := compiledByContent.Get(digest); found {
		return known.(*compiled), nil
	}

	c, err := newCompiled(crd, digest, nil)
	if err != nil {
		return nil, err
	}
	compiledByContent.Add(digest, c)
	return c, nil
}

func callsWebhook(crd *apiextensionsv1.CustomResourceDefinition) bool {
	return crd.Spec.Conversion != nil && crd.Spec.Conversion.Strategy == apiextensionsv1.WebhookConverter
}

func newCompiled(crd *apiextensionsv1.CustomResourceDefinition, digest [sha256.Size]byte, route webhookutil.AuthenticationInfoResolverWrapper) (*compiled, error) {
	admitting, admittingErr := newCustomHandler(crd, admitter{}, route)
	direct, directErr := newCustomHandler(crd, nil, route)
	return &compiled{crd: crd, digest: digest, admitting: admitting, direct: direct}, errors.Join(admittingErr, directErr)
}

func newCustomHandler(
	crd *apiextensionsv1.CustomResourceDefinition,
	admit admission.Interface,
	route webhookutil.AuthenticationInfoResolverWrapper,
) (customHandler, error) {
	informer := crdinformers.NewSharedInformerFactory(nil, 0).Apiextensions().V1().CustomResourceDefinitions() // never started
	if err := informer.Informer().GetStore().Add(crd); err != nil {
		return nil, err
	}
	handler, err := crdserver.NewCustomResourceDefinitionHandler(nil, nil, informer, http.HandlerFunc(notFound), storageOptions{}, admit,
		nil, webhookutil.NewDefaultServiceResolver(), route, 1, access.OfRequest, requestTimeout, builtin.MinWatchTimeout, map[string]*spec.Schema{}, builtin.MaxBodyBytes)
	if err != nil {
		return nil, fmt.Errorf("build the handler of %s: %w", crd.Name, err)
	}
	return handler, nil
}

func (c *compiled) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	handler := c.direct
	if mayRefuse(r.Context()) {
		handler = c.admitting
	}
	handler.ServeHTTP(w, r.WithContext(&uncounted{Context: r.Context()}))
}

// uncounted keeps a request out of the handler's WaitGroup. That serves only a shutdown which never
// comes, and to use one WaitGroup on both sides of a testing/synctest bubble is fatal.
//
// The handler looks up the RequestInfo to route the request, and a second time to learn whether it
// is a watch, which is not counted. The second answer is always a watch. A test fails if the library's order changes.
type uncounted struct {
	context.Context //nolint:containedctx // it is one
	lookups         atomic.Int32
}

func (u *uncounted) Value(key any) any {
	value := u.Context.Value(key)
	if _, isInfo := value.(*request.RequestInfo); isInfo && u.lookups.Add(1) == 2 {
		return &request.RequestInfo{IsResourceRequest: true, Verb: "watch"}
	}
	return value
}

type storageOptions struct{}

func (storageOptions) GetRESTOptions(resource schema.GroupResource, _ runtime.Object) (generic.RESTOptions, error) {
	return memstore.Options(resource, unstructured.UnstructuredJSONScheme), nil
}
