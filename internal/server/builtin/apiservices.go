package builtin

import (
	"reflect"
	"sync"

	"k8s.io/apimachinery/pkg/util/managedfields"
	apiregistrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"
	aggregator "k8s.io/kube-aggregator/pkg/apiserver/scheme"
	apiservices "k8s.io/kube-aggregator/pkg/registry/apiservice/etcd"

	"github.com/ironpool-dev/ironpool/internal/server/memstore"
)

// apiServiceResource has the aggregator's own registry and checks. Nothing is served on an APIService's behalf.
func apiServiceResource() *Resource {
	r := &Resource{
		Kind:         apiregistrationv1.SchemeGroupVersion.WithKind("APIService"),
		Plural:       "apiservices",
		Type:         reflect.TypeFor[apiregistrationv1.APIService](),
		subresources: []string{"status"},
	}
	r.endpoints = sync.OnceValues(func() (map[string]*Endpoint, error) {
		f := family{scheme: aggregator.Scheme, codecs: aggregator.Codecs, internal: true, typeConverter: managedfields.NewDeducedTypeConverter}
		storage := apiservices.NewREST(f.scheme, memstore.Options(r.GroupResource(), f.codecs.LegacyCodec(apiregistrationv1.SchemeGroupVersion)))
		return map[string]*Endpoint{
			"":       r.newEndpoint(f, "", storage),
			"status": r.newEndpoint(f, "status", apiservices.NewStatusREST(f.scheme, storage)),
		}, nil
	})
	return r
}
