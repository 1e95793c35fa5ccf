package memserver

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/kubernetes"

	"github.com/ironpool-dev/ironpool/internal/server/access"
)

// Access returns the server's access control.
func (s *Server) Access() *access.Control { return s.access }

// EnforceRBAC adds a cluster's own roles where none has their name, and from then on holds requests to the roles.
func (s *Server) EnforceRBAC(ctx context.Context) error {
	client, err := kubernetes.NewForConfig(s.loopback())
	if err != nil {
		return err
	}
	roles, bindings := access.Initial()
	for _, role := range roles {
		if _, err := client.RbacV1().ClusterRoles().Create(ctx, role, metav1.CreateOptions{}); err != nil && !apierrors.IsAlreadyExists(err) {
			return err
		}
	}
	for _, binding := range bindings {
		if _, err := client.RbacV1().ClusterRoleBindings().Create(ctx, binding, metav1.CreateOptions{}); err != nil && !apierrors.IsAlreadyExists(err) {
			return err
		}
	}
	s.access.Enforce()
	return s.aggregate(ctx)
}

// thenAggregate wraps a handler that writes ClusterRoles. A real cluster's controller does this a moment later.
func (s *Server) thenAggregate(write http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		write.ServeHTTP(w, r)
		if r.Context().Value(aggregatingKey{}) != nil {
			return
		}
		if err := s.aggregate(s.open); err != nil && s.open.Err() == nil {
			utilruntime.HandleErrorWithContext(r.Context(), err, "Cannot aggregate ClusterRoles")
		}
	})
}

type aggregatingKey struct{}

// aggregate gives each ClusterRole that has an aggregation rule the rules of those that it selects.
func (s *Server) aggregate(ctx context.Context) error {
	client, err := kubernetes.NewForConfig(s.loopback())
	if err != nil {
		return err
	}
	ctx, roles := context.WithValue(ctx, aggregatingKey{}, true), client.RbacV1().ClusterRoles()
	// One role may gather another that gathers, so this goes on until nothing changes.
	for isSettled := false; !isSettled; {
		isSettled = true
		all, err := roles.List(ctx, metav1.ListOptions{})
		if err != nil {
			return err
		}
		for i := range all.Items {
			role := &all.Items[i]
			if role.AggregationRule == nil {
				continue
			}
			rules, err := gathered(role, all.Items)
			if err != nil {
				return err
			}
			if equality.Semantic.DeepEqual(rules, role.Rules) {
				continue
			}
			role.Rules, isSettled = rules, false
			_, err = roles.Update(ctx, role, metav1.UpdateOptions{FieldManager: "clusterrole-aggregation-controller"})
			if err != nil && !apierrors.IsConflict(err) {
				return err
			}
		}
	}
	return nil
}

// gathered sorts the rules, so that roles which gather each other come to rest.
func gathered(role *rbacv1.ClusterRole, all []rbacv1.ClusterRole) (rules []rbacv1.PolicyRule, err error) {
	for _, wanted := range role.AggregationRule.ClusterRoleSelectors {
		selector, err := metav1.LabelSelectorAsSelector(&wanted)
		if err != nil {
			return nil, fmt.Errorf("ClusterRole %s: %w", role.Name, err)
		}
		for _, other := range all {
			if other.Name != role.Name && selector.Matches(labels.Set(other.Labels)) {
				rules = append(rules, other.Rules...)
			}
		}
	}
	slices.SortFunc(rules, func(a, b rbacv1.PolicyRule) int { return strings.Compare(a.String(), b.String()) })
	return slices.CompactFunc(rules, func(a, b rbacv1.PolicyRule) bool { return a.String() == b.String() }), nil
}
