package memserver

import (
	"bytes"
	"encoding/json"
	"net/http"
	"time"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/controller/openapi/builder"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/endpoints/handlers/responsewriters"
	openapihandler "k8s.io/kube-openapi/pkg/handler"
	"k8s.io/kube-openapi/pkg/handler3"
	"k8s.io/kube-openapi/pkg/spec3"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"k8s.io/utils/lru"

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
		document, err := s.openAPI(groupVersion)
		if err != nil {
			Fail(w, r, err)
			return
		}
		w.Header().Set("Content-Type", runtime.ContentTypeJSON)
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(document))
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

// keptDocuments is how many OpenAPI documents stay built. One takes as long to build as hundreds of other requests.
const keptDocuments = 32

var documentsByContent = lru.New(keptDocuments)

// openAPI returns the document of one version of a group, as JSON. Every cluster with equal CRDs there shares it.
func (s *Server) openAPI(groupVersion schema.GroupVersion) ([]byte, error) {
	established, err := s.definitions.established()
	if err != nil {
		return nil, err
	}
	var crds []*apiextensionsv1.CustomResourceDefinition
	key := groupVersion.String()
	for _, c := range established {
		if c.crd.Spec.Group == groupVersion.Group && apihelpers.HasServedCRDVersion(c.crd, groupVersion.Version) {
			crds, key = append(crds, c.crd), key+string(c.digest[:])
		}
	}
	if known, found := documentsByContent.Get(key); found {
		return known.([]byte), nil
	}
	document, err := buildOpenAPI(groupVersion, crds)
	if err != nil {
		return nil, err
	}
	documentsByContent.Add(key, document)
	return document, nil
}

func buildOpenAPI(groupVersion schema.GroupVersion, crds []*apiextensionsv1.CustomResourceDefinition) ([]byte, error) {
	documents := []*spec3.OpenAPI{builtin.OpenAPI(groupVersion, openAPIInfo())}
	for _, crd := range crds {
		document, err := builder.BuildOpenAPIV3(crd, groupVersion.Version, builder.Options{IncludeSelectableFields: true})
		if err != nil {
			return nil, err
		}
		documents = append(documents, document)
	}
	merged, err := builder.MergeSpecsV3(documents...)
	if err != nil {
		return nil, err
	}
	return json.Marshal(merged)
}
