package memserver

import (
	"fmt"
	"net/http"
	"path"
	goruntime "runtime"
	"slices"
	"strings"
	"time"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/apiserver/pkg/endpoints/discovery"
	"k8s.io/apiserver/pkg/endpoints/handlers/negotiation"
	"k8s.io/apiserver/pkg/endpoints/handlers/responsewriters"
	"k8s.io/apiserver/pkg/util/compatibility"
	"k8s.io/client-go/restmapper"

	"github.com/ironpool-dev/ironpool/internal/server/builtin"
)

// Resources is what discovery says of ironpool's groups.
func Resources() (lists []*metav1.APIResourceList) {
	for _, crd := range ours() {
		lists = addCustom(lists, crd.crd)
	}
	return lists
}

// served returns a list for each version of each group, the built-in ones first.
func (s *Server) served() (lists []*metav1.APIResourceList, err error) {
	for _, resource := range builtin.Resources() {
		lists = add(lists, resource.Kind.GroupVersion(), resource.Discovery())
	}
	established, err := s.definitions.established()
	for _, c := range established {
		lists = addCustom(lists, c.crd)
	}
	return lists, err
}

func add(lists []*metav1.APIResourceList, groupVersion schema.GroupVersion, resources []metav1.APIResource) []*metav1.APIResourceList {
	name := groupVersion.String()
	for _, list := range lists {
		if list.GroupVersion == name {
			list.APIResources = append(list.APIResources, resources...)
			return lists
		}
	}
	return append(lists, &metav1.APIResourceList{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "APIResourceList"}, GroupVersion: name, APIResources: resources,
	})
}

func addCustom(lists []*metav1.APIResourceList, crd *apiextensionsv1.CustomResourceDefinition) []*metav1.APIResourceList {
	names, namespaced := crd.Status.AcceptedNames.DeepCopy(), crd.Spec.Scope == apiextensionsv1.NamespaceScoped
	stored := slices.IndexFunc(
		crd.Spec.Versions,
		func(version apiextensionsv1.CustomResourceDefinitionVersion) bool { return version.Storage },
	)
	for _, version := range crd.Spec.Versions {
		if !version.Served {
			continue
		}
		resources := []metav1.APIResource{{
			Name: names.Plural, SingularName: names.Singular, Kind: names.Kind, Namespaced: namespaced,
			ShortNames: names.ShortNames, Categories: names.Categories,
			Verbs:              metav1.Verbs{"delete", "deletecollection", "get", "list", "patch", "create", "update", "watch"},
			StorageVersionHash: discovery.StorageVersionHash(crd.Spec.Group, crd.Spec.Versions[stored].Name, names.Kind),
		}}
		if version.Subresources != nil && version.Subresources.Status != nil {
			resources = append(resources, metav1.APIResource{
				Name: names.Plural + "/status", Kind: names.Kind, Namespaced: namespaced, Verbs: metav1.Verbs{"get", "patch", "update"},
			})
		}
		if version.Subresources != nil && version.Subresources.Scale != nil {
			resources = append(resources, metav1.APIResource{
				Name: names.Plural + "/scale", Group: "autoscaling", Version: "v1", Kind: "Scale", Namespaced: namespaced,
				Verbs: metav1.Verbs{"get", "patch", "update"},
			})
		}
		lists = add(lists, schema.GroupVersion{Group: crd.Spec.Group, Version: version.Name}, resources)
	}
	return lists
}

// groups returns every group with its versions, the preferred one first. The core group leads.
func (s *Server) groups() (groups []*restmapper.APIGroupResources, err error) {
	lists, err := s.served()
	groups = []*restmapper.APIGroupResources{{VersionedResources: map[string][]metav1.APIResource{}}}
	for _, list := range lists {
		groupVersion := schema.FromAPIVersionAndKind(list.GroupVersion, "").GroupVersion()
		i := slices.IndexFunc(groups, func(group *restmapper.APIGroupResources) bool { return group.Group.Name == groupVersion.Group })
		if i < 0 {
			i = len(groups)
			groups = append(groups, &restmapper.APIGroupResources{
				Group: metav1.APIGroup{Name: groupVersion.Group}, VersionedResources: map[string][]metav1.APIResource{},
			})
		}
		groups[i].VersionedResources[groupVersion.Version] = list.APIResources
		group := &groups[i].Group
		group.Versions = append(group.Versions, metav1.GroupVersionForDiscovery{GroupVersion: list.GroupVersion, Version: groupVersion.Version})
		slices.SortFunc(group.Versions, func(a, b metav1.GroupVersionForDiscovery) int {
			return version.CompareKubeAwareVersionStrings(b.Version, a.Version)
		})
		group.PreferredVersion = group.Versions[0]
	}
	return groups, err
}

// Mapper knows the kinds that are served now.
func (s *Server) Mapper() (meta.RESTMapper, error) {
	groups, err := s.groups()
	return restmapper.NewDiscoveryRESTMapper(groups), err
}

// Mapping is what Mapper says of one kind, at a small part of its cost.
func (s *Server) Mapping(kind schema.GroupVersionKind) (*meta.RESTMapping, error) {
	mapping := func(plural string, isNamespaced bool) *meta.RESTMapping {
		found := &meta.RESTMapping{Resource: kind.GroupVersion().WithResource(plural), GroupVersionKind: kind, Scope: meta.RESTScopeRoot}
		if isNamespaced {
			found.Scope = meta.RESTScopeNamespace
		}
		return found
	}
	for _, resource := range builtin.Resources() {
		if resource.Kind == kind {
			return mapping(resource.Plural, resource.Namespaced), nil
		}
	}
	established, err := s.definitions.established()
	if err != nil {
		return nil, err
	}
	for _, c := range established {
		if c.crd.Spec.Group == kind.Group && c.crd.Spec.Names.Kind == kind.Kind && apihelpers.HasServedCRDVersion(c.crd, kind.Version) {
			return mapping(c.crd.Spec.Names.Plural, c.crd.Spec.Scope == apiextensionsv1.NamespaceScoped), nil
		}
	}
	return nil, &meta.NoKindMatchError{GroupKind: kind.GroupKind(), SearchedVersions: []string{kind.Version}}
}

// StoredVersion returns a served version of a resource: the one that needs no conversion, if that is served.
func (s *Server) StoredVersion(resource schema.GroupResource) (found schema.GroupVersionResource, err error) {
	for _, each := range builtin.Resources() {
		if each.GroupResource() == resource && each.Kind.Version > found.Version {
			found = resource.WithVersion(each.Kind.Version)
		}
	}
	c, err := s.definitions.get(resource.String())
	if c == nil {
		return found, err
	}
	for _, each := range c.crd.Spec.Versions {
		if each.Served && (each.Storage || found.Empty()) {
			found = resource.WithVersion(each.Name)
		}
	}
	return found, nil
}

// describe serves every path that is not a resource's.
func (s *Server) describe(w http.ResponseWriter, r *http.Request) {
	switch at := path.Clean(r.URL.Path); {
	case at == "/version":
		responsewriters.WriteRawJSON(http.StatusOK, serverVersion(), w)
	case at == "/healthz" || at == "/readyz" || at == "/livez":
		http.ServeContent(w, r, "", time.Time{}, strings.NewReader("ok"))
	case strings.HasPrefix(at, "/openapi/"):
		s.serveOpenAPI(w, r, at)
	default:
		groups, err := s.groups()
		if err != nil {
			Fail(w, r, err)
		} else if document := discoveryAt(at, groups); document != nil {
			responsewriters.WriteObjectNegotiated(
				builtin.Codecs(),
				negotiation.DefaultEndpointRestrictions,
				schema.GroupVersion{},
				w,
				r,
				http.StatusOK,
				document,
				false,
			)
		} else {
			notFound(w, r)
		}
	}
}

func discoveryAt(at string, groups []*restmapper.APIGroupResources) runtime.Object {
	switch at {
	case "/api":
		return &metav1.APIVersions{Versions: []string{"v1"}}
	case "/apis":
		list := &metav1.APIGroupList{}
		for _, group := range groups[1:] {
			list.Groups = append(list.Groups, group.Group)
		}
		return list
	}
	for _, group := range groups {
		if at == "/apis/"+group.Group.Name {
			return &group.Group
		}
		for name, resources := range group.VersionedResources {
			if groupVersion := (schema.GroupVersion{Group: group.Group.Name, Version: name}); at == builtin.PathOf(groupVersion) {
				return &metav1.APIResourceList{GroupVersion: groupVersion.String(), APIResources: resources}
			}
		}
	}
	return nil
}

// serverVersion is the Kubernetes minor whose libraries are linked.
func serverVersion() version.Info {
	linked := compatibility.DefaultBuildEffectiveVersion().BinaryVersion()
	return version.Info{
		Major:      fmt.Sprint(linked.Major()),
		Minor:      fmt.Sprint(linked.Minor()),
		GitVersion: fmt.Sprintf("v%d.%d.0+fakecluster", linked.Major(), linked.Minor()),
		GoVersion:  goruntime.Version(),
		Compiler:   goruntime.Compiler,
		Platform:   goruntime.GOOS + "/" + goruntime.GOARCH,
	}
}

// CustomKinds returns each group and version in which a CRD serves a kind of this name.
func (s *Server) CustomKinds(name string) (kinds []schema.GroupVersionKind, err error) {
	established, err := s.definitions.established()
	for _, c := range established {
		for _, served := range c.crd.Spec.Versions {
			if served.Served && c.crd.Spec.Names.Kind == name {
				kinds = append(kinds, schema.GroupVersionKind{Group: c.crd.Spec.Group, Version: served.Name, Kind: name})
			}
		}
	}
	return kinds, err
}
