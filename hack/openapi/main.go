// Command openapi prints the OpenAPI schema that applyconfiguration-gen needs.
// It comes from the CRDs through the API server's own builder, so the fake merges as the server does.
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/controller/openapi/builder"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/ironpool-dev/ironpool/internal/kinds"
	"github.com/ironpool-dev/ironpool/internal/kinds/allcrds"
)

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	scheme := runtime.NewScheme()
	for _, kind := range kinds.All() {
		scheme.AddKnownTypeWithName(kind.GroupVersionKind, kind.New())
	}
	definitions := spec.Definitions{}
	for _, crd := range allcrds.All() {
		gvk := schema.GroupVersionKind{Group: crd.Spec.Group, Version: crd.Spec.Versions[0].Name, Kind: crd.Spec.Names.Kind}
		built, err := builder.BuildOpenAPIV2(crd, gvk.Version, builder.Options{V2: true})
		if err != nil {
			return fmt.Errorf("build the schema of %s: %w", crd.Name, err)
		}
		for name, definition := range built.Definitions {
			definitions[name] = definition
		}
		// The server names a model after its group. The generator looks for it under its Go package,
		// and says nothing when it is missing.
		domain := strings.Split(gvk.Group, ".")
		slices.Reverse(domain)
		root, ok := built.Definitions[strings.Join(append(domain, gvk.Version, gvk.Kind), ".")]
		if !ok {
			return fmt.Errorf("the schema of %s has no model for %s", crd.Name, gvk.Kind)
		}
		goName, err := scheme.ToOpenAPIDefinitionName(gvk)
		if err != nil {
			return err
		}
		definitions[goName] = root
	}
	return json.NewEncoder(os.Stdout).Encode(spec.Swagger{SwaggerProps: spec.SwaggerProps{
		Swagger:     "2.0",
		Info:        &spec.Info{InfoProps: spec.InfoProps{Title: "ironpool", Version: "unversioned"}},
		Paths:       &spec.Paths{},
		Definitions: definitions,
	}})
}
