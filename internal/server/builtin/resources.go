package builtin

import (
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"

	authenticationv1 "k8s.io/api/authentication/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/kubernetes"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
)

// Resource is one version of a built-in kind.
type Resource struct {
	Kind       schema.GroupVersionKind
	Plural     string
	Namespaced bool
	// Type is the kind's Go struct.
	Type reflect.Type

	// review is set for a kind that is only posted, and never stored.
	review bool
	// subresources are named without the resource.
	subresources []string
	endpoints    func() (map[string]*Endpoint, error)
}

// GroupResource names the resource in any version.
func (r *Resource) GroupResource() schema.GroupResource {
	return schema.GroupResource{Group: r.Kind.Group, Resource: r.Plural}
}

func (r *Resource) newObject() runtime.Object {
	return reflect.New(r.Type).Interface().(runtime.Object)
}

func (r *Resource) has(subresource string) bool { return slices.Contains(r.subresources, subresource) }

// Scheme has client-go's kinds, with our defaults. It is not client-go's own, to which programs add theirs.
var Scheme = sync.OnceValue(func() *runtime.Scheme {
	scheme := runtime.NewScheme()
	metav1.AddToGroupVersion(scheme, corev1.SchemeGroupVersion)
	utilruntime.Must(clientgoscheme.AddToScheme(scheme))
	scheme.AddUnversionedTypes(
		corev1.SchemeGroupVersion,
		&metav1.Status{},
		&metav1.APIVersions{},
		&metav1.APIGroupList{},
		&metav1.APIGroup{},
		&metav1.APIResourceList{},
	)
	addDefaults(scheme)
	addFieldLabels(scheme)
	return scheme
})

// Codecs are Scheme's: JSON, YAML and protobuf.
var Codecs = sync.OnceValue(func() serializer.CodecFactory { return serializer.NewCodecFactory(Scheme()) })

// Resources returns every stable kind, with CustomResourceDefinition and APIService.
//
// They are read off the methods of client-go's clientset, such as CoreV1().Pods(namespace).UpdateStatus,
// so that the list cannot fall behind it.
func Resources() []*Resource { return resources() }

var resources func() []*Resource

// A registry finds others through Lookup, so Go would take a plain initializer for a cycle.
func init() { resources = sync.OnceValue(listResources) }

func listResources() (all []*Resource) {
	stable := regexp.MustCompile(`[a-z]V\d+$`)
	for group := range reflect.TypeFor[kubernetes.Interface]().Methods() {
		if !stable.MatchString(group.Name) {
			continue
		}
		for getter := range group.Type.Out(0).Methods() {
			if r := resourceOf(getter); r != nil {
				all = append(all, r)
			}
		}
	}
	all = append(
		all,
		&Resource{
			Kind:       corev1.SchemeGroupVersion.WithKind("Binding"),
			Plural:     "bindings",
			Namespaced: true,
			Type:       reflect.TypeFor[corev1.Binding](),
			review:     true,
		},
		definitionResource(),
		apiServiceResource(),
	)
	for _, r := range all {
		if r.endpoints == nil {
			r.endpoints = sync.OnceValues(r.build)
		}
	}
	return all
}

func resourceOf(getter reflect.Method) *Resource {
	client := getter.Type.Out(0)
	create, isResource := client.MethodByName("Create")
	if !isResource {
		return nil
	}
	r := &Resource{Plural: strings.ToLower(getter.Name), Namespaced: getter.Type.NumIn() == 1, Type: create.Type.Out(0).Elem()}
	kinds, _, err := Scheme().ObjectKinds(r.newObject())
	utilruntime.Must(err) // the clientset and the scheme are generated together
	r.Kind = kinds[0]
	_, stored := client.MethodByName("Get")
	r.review = !stored
	for method, subresource := range map[string]string{
		"UpdateStatus": "status", "GetScale": "scale", "Bind": "binding", "EvictV1": "eviction", "UpdateEphemeralContainers": "ephemeralcontainers",
		"UpdateResize": "resize", "Finalize": "finalize", "CreateToken": "token", "UpdateApproval": "approval", "GetLogs": "log",
	} {
		if _, found := client.MethodByName(method); found {
			r.subresources = append(r.subresources, subresource)
		}
	}
	slices.Sort(r.subresources)
	return r
}

// Lookup returns nil if a resource is not built in.
func Lookup(resource schema.GroupVersionResource) *Resource {
	for _, r := range Resources() {
		if r.Plural == resource.Resource && r.Kind.Group == resource.Group && r.Kind.Version == resource.Version {
			return r
		}
	}
	return nil
}

// Discovery describes the resource, and then its subresources.
func (r *Resource) Discovery() []metav1.APIResource {
	main := metav1.APIResource{
		Name: r.Plural, SingularName: strings.ToLower(r.Kind.Kind), Kind: r.Kind.Kind, Namespaced: r.Namespaced,
		Verbs: r.verbs(), ShortNames: r.traits().shortNames,
	}
	if r.traits().inAll {
		main.Categories = []string{"all"}
	}
	described := []metav1.APIResource{main}
	for _, subresource := range r.subresources {
		entry := metav1.APIResource{Name: r.Plural + "/" + subresource, Namespaced: r.Namespaced, Verbs: verbsOf(subresource)}
		kind := r.kindOf(subresource)
		if entry.Kind = kind.Kind; kind.GroupVersion() != r.Kind.GroupVersion() {
			entry.Group, entry.Version = kind.Group, kind.Version
		}
		described = append(described, entry)
	}
	return described
}

func (r *Resource) verbs() metav1.Verbs {
	switch {
	case r.review:
		return metav1.Verbs{"create"}
	case r.Kind.Kind == "Namespace":
		return metav1.Verbs{"create", "delete", "get", "list", "patch", "update", "watch"}
	}
	return metav1.Verbs{"create", "delete", "deletecollection", "get", "list", "patch", "update", "watch"}
}

func verbsOf(subresource string) metav1.Verbs {
	switch subresource {
	case "binding", "eviction", "token":
		return metav1.Verbs{"create"}
	case "log":
		return metav1.Verbs{"get"}
	case "finalize":
		return metav1.Verbs{"update"}
	}
	return metav1.Verbs{"get", "patch", "update"}
}

// kindOf returns the kind that a subresource takes and gives.
func (r *Resource) kindOf(subresource string) schema.GroupVersionKind {
	switch subresource {
	case "scale":
		return autoscalingv1.SchemeGroupVersion.WithKind("Scale")
	case "binding":
		return corev1.SchemeGroupVersion.WithKind("Binding")
	case "eviction":
		return policyv1.SchemeGroupVersion.WithKind("Eviction")
	case "token":
		return authenticationv1.SchemeGroupVersion.WithKind("TokenRequest")
	}
	return r.Kind
}
