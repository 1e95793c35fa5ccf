package builtin

import (
	"net/http"
	"reflect"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/endpoints/handlers"
	"k8s.io/apiserver/pkg/registry/rest"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/ironpool-dev/ironpool/internal/server/access"
)

// The real server's defaults.
const (
	MinWatchTimeout = 30 * time.Minute
	MaxBodyBytes    = 3 << 20
)

// Endpoint is a resource or one of its subresources.
type Endpoint struct {
	storage rest.Storage
	verbs   metav1.Verbs
	// scope is what reads need. writeScope adds the field manager, whose schema takes a while to load.
	scope      *handlers.RequestScope
	writeScope func() (*handlers.RequestScope, error)
}

// Handler returns the server's handler for a verb, or nil if there is no such subresource.
func (r *Resource) Handler(subresource, verb string, admit admission.Interface) (http.Handler, error) {
	endpoints, err := r.endpoints()
	e := endpoints[subresource]
	if err != nil || e == nil {
		return nil, err
	}
	if !slices.Contains(e.verbs, verb) {
		return nil, apierrors.NewMethodNotSupported(r.GroupResource(), verb)
	}
	if subresource == "log" {
		return http.HandlerFunc(serveLogs), nil
	}
	switch verb {
	case "get":
		return handlers.GetResource(e.storage.(rest.Getter), e.scope), nil
	case "list", "watch":
		return handlers.ListResource(e.storage.(rest.Lister), e.storage.(rest.Watcher), e.scope, verb == "watch", MinWatchTimeout), nil
	case "delete":
		return handlers.DeleteResource(e.storage.(rest.GracefulDeleter), true, e.scope, admit), nil
	case "deletecollection":
		return handlers.DeleteCollection(e.storage.(rest.CollectionDeleter), true, e.scope, admit), nil
	}
	scope, err := e.writeScope()
	switch named, isNamed := e.storage.(rest.NamedCreater); {
	case err != nil:
		return nil, err
	case verb == "create" && isNamed:
		return handlers.CreateNamedResource(named, scope, admit), nil
	case verb == "create":
		return handlers.CreateResource(e.storage.(rest.Creater), scope, admit), nil
	case verb == "update":
		return handlers.UpdateResource(e.storage.(rest.Updater), scope, admit), nil
	}
	patchTypes := []string{
		string(types.JSONPatchType),
		string(types.MergePatchType),
		string(types.StrategicMergePatchType),
		string(types.ApplyYAMLPatchType),
	}
	return handlers.PatchResource(e.storage.(rest.Patcher), scope, admit, patchTypes), nil
}

// family is what the kinds of one scheme share.
type family struct {
	scheme        *runtime.Scheme
	codecs        serializer.CodecFactory
	typeConverter func() managedfields.TypeConverter
	// internal says that the registry works on the scheme's internal types.
	internal bool
}

func (r *Resource) newEndpoint(f family, subresource string, storage rest.Storage) *Endpoint {
	kind, resource := r.kindOf(subresource), r.GroupResource().WithVersion(r.Kind.Version)
	hub := kind.GroupVersion()
	if f.internal {
		hub.Version = runtime.APIVersionInternal
	}
	equivalents := runtime.NewEquivalentResourceRegistry()
	equivalents.RegisterKindFor(resource, subresource, kind)
	tables, _ := storage.(rest.TableConvertor)
	e := &Endpoint{storage: storage, verbs: r.verbs(), scope: &handlers.RequestScope{
		Namer:                    handlers.ContextBasedNaming{Namer: meta.NewAccessor(), ClusterScoped: !r.Namespaced},
		Serializer:               f.codecs,
		ParameterCodec:           metav1.ParameterCodec,
		Creater:                  f.scheme,
		Convertor:                copyingConvertor{f.scheme},
		Defaulter:                f.scheme,
		Typer:                    f.scheme,
		UnsafeConvertor:          runtime.UnsafeObjectConvertor(f.scheme),
		Authorizer:               access.OfRequest,
		EquivalentResourceMapper: equivalents,
		TableConvertor:           tables,
		Resource:                 resource,
		Kind:                     kind,
		Subresource:              subresource,
		MetaGroupVersion:         metav1.SchemeGroupVersion,
		HubGroupVersion:          hub,
		MaxRequestBodyBytes:      MaxBodyBytes,
	}}
	if subresource != "" {
		e.verbs = verbsOf(subresource)
	}
	e.writeScope = sync.OnceValues(func() (_ *handlers.RequestScope, err error) {
		var untouched map[fieldpath.APIVersion]fieldpath.Filter
		if resets, ok := storage.(rest.ResetFieldsStrategy); ok {
			untouched = fieldpath.NewExcludeFilterSetMap(resets.GetResetFields())
		}
		typeConverter := managedfields.NewDeducedTypeConverter()
		if _, stored := storage.(rest.Updater); stored && kind == r.Kind { // client-go has no schema for a Scale
			typeConverter = f.typeConverter()
		}
		scope := *e.scope
		scope.FieldManager, err = managedfields.NewDefaultFieldManager(
			typeConverter,
			scope.UnsafeConvertor,
			f.scheme,
			f.scheme,
			kind,
			hub,
			subresource,
			untouched,
		)
		return &scope, err
	})
	return e
}

// copyingConvertor also converts a type to itself, as the server does with what a mutating webhook returns.
// The real server converts to an internal type there, which these kinds do not have.
type copyingConvertor struct{ *runtime.Scheme }

func (c copyingConvertor) Convert(in, out, context any) error {
	if reflect.TypeOf(in) != reflect.TypeOf(out) {
		return c.Scheme.Convert(in, out, context)
	}
	reflect.ValueOf(out).Elem().Set(reflect.ValueOf(in.(runtime.Object).DeepCopyObject()).Elem())
	return nil
}
