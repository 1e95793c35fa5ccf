package memserver

import (
	"net/http"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	"k8s.io/apiextensions-apiserver/pkg/controller/openapi/builder"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/endpoints/handlers/responsewriters"
	openapihandler "k8s.io/kube-openapi/pkg/handler"
	"k8s.io/kube-openapi/pkg/handler3"
	"k8s.io/kube-openapi/pkg/spec3"
	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/ironpool-dev/ironpool/internal/server/builtin"
)

// serveOpenAPI serves version 3, and a version 2 with no schemas, which kubectl asks for and can do without.
func (s *Server) serveOpenAPI(w http.ResponseWriter, r *http.Request, at string) {
	if at == "/openapi/v2" {
		mux := http.NewServeMux()
		empty := &spec.Swagger{SwaggerProps: spec.SwaggerProps{Swagger: "2.0", Info: openAPIInfo(), Paths: &spec.Paths{}}}
		openapihandler.NewOpenAPIService(empty).RegisterOpenAPIVersionedService(at, mux)
		mux.ServeHTTP(w, r)
		return
	}
	lists, err := s.served()
	if err != nil {
		Fail(w, r, err)
		return
	}
	index := handler3.OpenAPIV3Discovery{Paths: map[string]handler3.OpenAPIV3DiscoveryGroupVersion{}}
	for _, list := range lists {
		groupVersion := schema.FromAPIVersionAndKind(list.GroupVersion, "").GroupVersion()
		url := "/openapi/v3" + builtin.PathOf(groupVersion)
		index.Paths[builtin.PathOf(groupVersion)[1:]] = handler3.OpenAPIV3DiscoveryGroupVersion{ServerRelativeURL: url}
		if url != at {
			continue
		}
		if document, err := s.openAPI(groupVersion); err != nil {
			Fail(w, r, err)
		} else {
			responsewriters.WriteRawJSON(http.StatusOK, document, w)
		}
		return
	}
	if at == "/openapi/v3" {
		responsewriters.WriteRawJSON(http.StatusOK, index, w)
	} else {
		notFound(w, r)
	}
}

func openAPIInfo() *spec.Info {
	return &spec.Info{InfoProps: spec.InfoProps{Title: "Kubernetes", Version: serverVersion().GitVersion}}
}

func (s *Server) openAPI(groupVersion schema.GroupVersion) (*spec3.OpenAPI, error) {
	established, err := s.definitions.established()
	if err != nil {
		return nil, err
	}
	documents := []*spec3.OpenAPI{builtin.OpenAPI(groupVersion, openAPIInfo())}
	for _, crd := range established {
		if crd.Spec.Group == groupVersion.Group && apihelpers.HasServedCRDVersion(crd, groupVersion.Version) {
			document, err := builder.BuildOpenAPIV3(crd, groupVersion.Version, builder.Options{IncludeSelectableFields: true})
			if err != nil {
				return nil, err
			}
			documents = append(documents, document)
		}
	}
	return builder.MergeSpecsV3(documents...)
}
