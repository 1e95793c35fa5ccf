package memserver

import (
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/endpoints/discovery"
)

// Resources is what the server's discovery says of our groups.
func Resources() []*metav1.APIResourceList {
	var lists []*metav1.APIResourceList
	for _, crd := range definitions() {
		version, names, namespaced := crd.Spec.Versions[0], crd.Spec.Names.DeepCopy(), crd.Spec.Scope == apiextensionsv1.NamespaceScoped
		resources := []metav1.APIResource{{
			Name: names.Plural, SingularName: names.Singular, Kind: names.Kind, ShortNames: names.ShortNames, Namespaced: namespaced,
			Verbs:              metav1.Verbs{"delete", "deletecollection", "get", "list", "patch", "create", "update", "watch"},
			StorageVersionHash: discovery.StorageVersionHash(crd.Spec.Group, version.Name, names.Kind),
		}, {
			Name: names.Plural + "/status", Kind: names.Kind, Namespaced: namespaced, Verbs: metav1.Verbs{"get", "patch", "update"},
		}}
		if version.Subresources.Scale != nil {
			resources = append(resources, metav1.APIResource{
				Name: names.Plural + "/scale", Group: "autoscaling", Version: "v1", Kind: "Scale", Namespaced: namespaced, Verbs: metav1.Verbs{"get", "patch", "update"},
			})
		}
		lists = append(lists, &metav1.APIResourceList{
			TypeMeta:     metav1.TypeMeta{APIVersion: "v1", Kind: "APIResourceList"},
			GroupVersion: crd.Spec.Group + "/" + version.Name, APIResources: resources,
		})
	}
	return lists
}
