// Package trial is the server on which validate and plan make their dry runs, in this process.
package trial

import (
	"context"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	"github.com/ironpool-dev/ironpool/internal/kinds"
	"github.com/ironpool-dev/ironpool/internal/server/builtin"
	"github.com/ironpool-dev/ironpool/internal/server/memserver"
	"github.com/ironpool-dev/ironpool/internal/server/seed"
)

// history is enough for the server's own loops, which are all that watch in a trial.
const history = 1000

// Server has no namespaces, and no CRD until one is installed.
type Server struct {
	server *memserver.Server
	seeder seed.Seeder
}

// New returns a Server, which the caller must Close.
func New() (*Server, error) {
	options := memserver.Options{Bare: true, History: history}
	for _, kind := range kinds.All() {
		options.Without = append(options.Without, kind.Resource().GroupResource().String())
	}
	server := memserver.New(options)
	seeder, err := seed.New(server)
	if err != nil {
		server.Close()
		return nil, err
	}
	return &Server{server: server, seeder: seeder}, nil
}

// Close ends the server's goroutines. A nil Server has none.
func (s *Server) Close() {
	if s != nil {
		s.server.Close()
	}
}

// Config is for a client that shows no warnings. Those are for whoever really applies the object.
func (s *Server) Config() *rest.Config {
	config := s.server.Config(s.server)
	config.WarningHandler = rest.NoWarnings{}
	return config
}

// Install installs a cluster's own CRD with no conversion webhook, which would be out of reach.
func (s *Server) Install(ctx context.Context, crd *apiextensionsv1.CustomResourceDefinition) error {
	own := &apiextensionsv1.CustomResourceDefinition{Spec: *crd.Spec.DeepCopy()}
	own.Name, own.Annotations, own.Spec.Conversion = crd.Name, crd.Annotations, nil
	return s.server.Install(ctx, own)
}

// IsBuiltIn says whether the server has a resource with no CRD.
func IsBuiltIn(resource schema.GroupVersionResource) bool { return builtin.Lookup(resource) != nil }

// Copy gives the server an object as a cluster has it, unless it has that one already.
func (s *Server) Copy(ctx context.Context, resource schema.GroupVersionResource, stored *unstructured.Unstructured) (err error) {
	if IsBuiltIn(resource) {
		stored = stored.DeepCopy()
		delete(stored.Object, "status") // No apply changes it, and our rules for it may be stricter than the cluster's.
		err = s.seeder.Create(ctx, resource, stored)
	} else {
		// Today's schema may refuse to create what an older one has stored.
		err = s.seeder.Plant(resource.GroupResource(), stored)
	}
	if apierrors.IsAlreadyExists(err) {
		return nil
	}
	return err
}
