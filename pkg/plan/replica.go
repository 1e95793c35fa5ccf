package plan

import (
	"context"
	"errors"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/ironpool-dev/ironpool/internal/kinds"
	"github.com/ironpool-dev/ironpool/internal/kinds/allcrds"
	"github.com/ironpool-dev/ironpool/internal/server/builtin"
	"github.com/ironpool-dev/ironpool/internal/server/memserver"
	"github.com/ironpool-dev/ironpool/internal/server/memstore"
)

var errNoSchema = errors.New("this build has no schema for its kind")

// replica is an API server in this process. It gets the cluster's CRD and a copy of each stored object, and takes the dry run.
type replica struct {
	cluster dynamic.Interface
	// server is nil until an object needs it.
	server *memserver.Server
	client dynamic.Interface
	// schemas has the outcome of installing each resource's CRD.
	schemas map[schema.GroupResource]error
}

func (r *replica) close() {
	if r.server != nil {
		r.server.Close()
	}
}

// with returns a client of the replica, which by then has the stored object. That may be nil.
func (r *replica) with(ctx context.Context, t target, stored *unstructured.Unstructured) (_ dynamic.ResourceInterface, err error) {
	if r.server == nil {
		r.server = memserver.NewForTrial()
		config := r.server.Config(r.server)
		config.WarningHandler = rest.NoWarnings{}
		if r.client, err = dynamic.NewForConfig(config); err != nil {
			return nil, err
		}
	}
	if builtin.Lookup(t.resource) != nil {
		return t.on(r.client), r.copyBuiltIn(ctx, t, stored)
	}
	resource := t.resource.GroupResource()
	if _, tried := r.schemas[resource]; !tried {
		r.schemas[resource] = r.copyCRD(ctx, resource)
	}
	if err := r.schemas[resource]; err != nil || stored == nil {
		return t.on(r.client), err
	}

	// It is planted, since today's schema may refuse to create what an older one has stored.
	copied := stored.DeepCopy()
	copied.SetResourceVersion("")
	record, err := memstore.Encode(resource, copied, unstructured.UnstructuredJSONScheme)
	if err == nil {
		r.server.Store().Plant(record)
	}
	return t.on(r.client), err
}

func (r *replica) copyBuiltIn(ctx context.Context, t target, stored *unstructured.Unstructured) error {
	if stored == nil {
		return nil
	}
	copied := stored.DeepCopy()
	copied.SetResourceVersion("")
	ctx = memstore.WithSeed(ctx, func(created metav1.Object) {
		created.SetUID(stored.GetUID())
		created.SetCreationTimestamp(stored.GetCreationTimestamp())
		created.SetManagedFields(stored.GetManagedFields())
	})
	_, err := t.on(r.client).Create(ctx, copied, metav1.CreateOptions{})
	if apierrors.IsAlreadyExists(err) {
		return nil
	}
	return err
}

// copyCRD falls back on this build's own for one of our kinds, if it may not read the cluster's.
func (r *replica) copyCRD(ctx context.Context, resource schema.GroupResource) error {
	definitions := apiextensionsv1.SchemeGroupVersion.WithResource("customresourcedefinitions")
	crd, err := typed[apiextensionsv1.CustomResourceDefinition](r.cluster.Resource(definitions).Get(ctx, resource.String(), metav1.GetOptions{}))
	if apierrors.IsNotFound(err) {
		return errNoSchema
	}
	if _, isOurs := kinds.At(resource); isOurs && apierrors.IsForbidden(err) {
		all := allcrds.All()
		crd, err = all[slices.IndexFunc(all, func(ours *apiextensionsv1.CustomResourceDefinition) bool { return ours.Name == resource.String() })], nil
	}
	if err != nil {
		return err
	}
	return r.server.InstallForTrial(ctx, crd)
}
