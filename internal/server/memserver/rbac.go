package memserver

import (
	"context"
	"net/http"

	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"github.com/ironpool-dev/ironpool/internal/server/access"
	"github.com/ironpool-dev/ironpool/internal/server/builtin"
	"github.com/ironpool-dev/ironpool/internal/server/memstore"
)

// Access returns the server's access control.
func (s *Server) Access() *access.Control { return s.access }

// AddInitialRoles adds a cluster's own roles, where no seed has taken their names.
func (s *Server) AddInitialRoles() error {
	hasOthers := len(s.store.All(access.ClusterRoles)) > 0
	for _, record := range access.Initial() {
		s.store.Plant(record)
	}
	if !hasOthers {
		return nil
	}
	return s.aggregate()
}

// thenAggregate wraps a handler that writes ClusterRoles. A real cluster's controller does this a moment later.
func (s *Server) thenAggregate(write http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		write.ServeHTTP(w, r)
		if s.bare || memstore.IsSeeding(r.Context()) {
			return
		}
		if err := s.aggregate(); err != nil {
			utilruntime.HandleErrorWithContext(r.Context(), err, "Cannot aggregate ClusterRoles")
		}
	})
}

func (s *Server) aggregate() error {
	s.aggregating.Lock()
	defer s.aggregating.Unlock()
	ctx := memstore.WithStore(context.Background(), s.store)
	for _, role := range access.Aggregate(memstore.ReadAll[rbacv1.ClusterRole](s.store, access.ClusterRoles, "")) {
		err := builtin.Edit(ctx, access.ClusterRoles.WithVersion("v1"), "", role.Name, func(stored *rbacv1.ClusterRole) error {
			stored.Rules = role.Rules
			return nil
		})
		if err != nil && !apierrors.IsNotFound(err) {
			return err
		}
	}
	return nil
}
