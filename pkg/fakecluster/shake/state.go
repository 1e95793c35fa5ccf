package shake

import (
	"cmp"
	"context"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/discovery"

	"github.com/ironpool-dev/ironpool/internal/server/memserver"
	"github.com/ironpool-dev/ironpool/internal/server/memstore"
)

// state is a cluster's objects, without Events and Leases.
type state []unstructured.Unstructured

// catalog is what the cluster serves when a run begins. It is made once for all runs.
type catalog struct {
	// preferred has the version in which each resource is read.
	preferred map[schema.GroupResource]schema.GroupVersionResource
	// seeded are the resources that have objects. Any other has some only once it is written.
	seeded sets.Set[schema.GroupVersionResource]
}

func (r *run) makeCatalog(ctx context.Context) (*catalog, error) {
	client, err := discovery.NewDiscoveryClientForConfig(r.cluster.Config())
	if err != nil {
		return nil, err
	}
	lists, err := client.ServerPreferredResources()
	if err != nil {
		return nil, err
	}
	all, err := discovery.GroupVersionResources(discovery.FilteredBy(discovery.SupportsAllVerbs{Verbs: []string{"list"}}, lists))
	if err != nil {
		return nil, err
	}
	made := &catalog{preferred: map[schema.GroupResource]schema.GroupVersionResource{}, seeded: sets.New[schema.GroupVersionResource]()}
	for resource := range all {
		made.preferred[resource.GroupResource()] = resource
		if resource.Resource == "customresourcedefinitions" {
			continue // They are large, and nothing owns them.
		}
		list, err := r.client.Resource(resource).List(ctx, metav1.ListOptions{Limit: 1})
		if err != nil {
			return nil, err
		}
		if len(list.Items) > 0 {
			made.seeded.Insert(resource)
		}
	}
	return made, nil
}

func (r *run) look(ctx context.Context) (objects state, err error) {
	resources := r.catalog.seeded.Clone()
	for _, request := range r.cluster.Requests() {
		if request.Changed {
			resources.Insert(cmp.Or(r.catalog.preferred[request.Resource.GroupResource()], request.Resource))
		}
	}
	for resource := range resources {
		if isRoutine(resource.GroupResource()) {
			continue
		}
		list, err := r.client.Resource(resource).List(ctx, metav1.ListOptions{})
		if apierrors.IsNotFound(err) || apierrors.IsMethodNotSupported(err) {
			continue // Its CRD has been deleted, or it is only ever posted.
		}
		if err != nil {
			return nil, err
		}
		objects = append(objects, list.Items...)
	}
	return objects, nil
}

// lookAt returns the object that a request has changed, unless it is gone.
func (r *run) lookAt(request *http.Request, object memstore.Identity) (state, error) {
	asked, err := memserver.Parse(request)
	if err != nil {
		return nil, err
	}
	objects := r.client.Resource(object.Resource.WithVersion(asked.APIVersion)).Namespace(object.Namespace)
	stored, err := objects.Get(context.Background(), object.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return state{*stored}, nil
}
