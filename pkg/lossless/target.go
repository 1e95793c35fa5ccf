package lossless

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"path"
	"regexp"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	kjson "sigs.k8s.io/json"

	"github.com/ironpool-dev/ironpool/internal/kinds"
	"github.com/ironpool-dev/ironpool/internal/kinds/allcrds"
	"github.com/ironpool-dev/ironpool/internal/sdk/threeway"
)

// objectPath matches the end of an object's path. A host may put a prefix of its own before it.
var objectPath = regexp.MustCompile(`/apis/([^/]+)/([^/]+)(?:/namespaces/[^/]+)?/([^/]+)/([^/]+)(/status)?$`)

var errStale = errors.New("the update is not based on the stored object")

// shapes reads the CRDs when the first Update needs them.
var shapes = sync.OnceValue(func() map[schema.GroupResource]threeway.Shape {
	all := map[schema.GroupResource]threeway.Shape{}
	for _, crd := range allcrds.All() {
		resource := schema.ParseGroupResource(crd.Name)
		kind, _ := kinds.At(resource)
		all[resource] = threeway.ShapeOf(kind.New(), *crd.Spec.Versions[0].Schema.OpenAPIV3Schema)
	}
	return all
})

// target is the object that an Update or an UpdateStatus writes.
type target struct {
	kind     kinds.Kind
	name     string
	isStatus bool
}

func targetOf(request *http.Request) (_ target, isUpdateOfOurs bool) {
	if request.Method != http.MethodPut || request.Body == nil {
		return target{}, false
	}
	match := objectPath.FindStringSubmatch(request.URL.Path)
	if match == nil {
		return target{}, false
	}
	group, version, resource, name, subresource := match[1], match[2], match[3], match[4], match[5]
	kind, ours := kinds.At(schema.GroupResource{Group: group, Resource: resource})
	return target{kind, name, subresource != ""}, ours && kind.Version == version
}

// getRequest reads the object as the same user who updates it.
func (t target) getRequest(update *http.Request) *http.Request {
	get := update.Clone(update.Context())
	get.Method, get.Body, get.GetBody, get.ContentLength = http.MethodGet, nil, nil, 0
	get.Header.Del("Content-Type")
	get.Header.Set("Accept", runtime.ContentTypeJSON)
	get.URL.RawQuery, get.URL.RawPath = "", ""
	if t.isStatus {
		get.URL.Path = path.Dir(get.URL.Path)
	}
	return get
}

// merge returns the stored JSON with the caller's edit. The resourceVersion proves that the caller has read this very object.
func (t target) merge(storedJSON []byte, edited threeway.Object) ([]byte, error) {
	stored, err := threeway.Decode(storedJSON)
	if err != nil {
		return nil, fmt.Errorf("read the stored object: %w", err)
	}
	if resourceVersionOf(stored) != resourceVersionOf(edited) {
		return nil, errStale
	}
	typed := t.kind.New()
	if err := kjson.UnmarshalCaseSensitivePreserveInts(storedJSON, typed); err != nil {
		return nil, fmt.Errorf("read the stored object: %w", err)
	}
	seen, err := threeway.Encoded(typed)
	if err != nil {
		return nil, err
	}
	// The server ignores this part of the write, so no edit of it may fail the merge.
	ignored := "status"
	if t.isStatus {
		ignored = "spec"
	}
	delete(seen, ignored)
	delete(edited, ignored)

	merged, err := threeway.Merge(shapes()[t.kind.Resource().GroupResource()], stored, seen, edited)
	if err != nil {
		return nil, err
	}
	return json.Marshal(merged)
}

func resourceVersionOf(object threeway.Object) string {
	return (&unstructured.Unstructured{Object: object}).GetResourceVersion()
}
