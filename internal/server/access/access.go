// Package access says who makes a request to a fake cluster, and what RBAC lets them do.
// It follows the roles and bindings in the store, so a new one holds at once.
package access

import (
	"context"
	"slices"
	"sync"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	rbacvalidation "k8s.io/component-helpers/auth/rbac/validation"

	"github.com/ironpool-dev/ironpool/internal/server/memstore"
)

// Control is one cluster's access control.
type Control struct {
	store  *memstore.Store
	grants *grants

	mu     sync.Mutex
	tokens map[string]Token
	denied sets.Set[Right]
	// used has, for each role, the requests that it has allowed.
	used map[role]sets.Set[Right]
}

// New returns the access control of a store.
func New(store *memstore.Store) *Control {
	return &Control{store: store, grants: followGrants(store), tokens: map[string]Token{}, denied: sets.New[Right](), used: map[role]sets.Set[Right]{}}
}

type controlKey struct{}

// With says which cluster's control a request is under, since every cluster shares the handlers.
func With(ctx context.Context, control *Control) context.Context {
	return context.WithValue(ctx, controlKey{}, control)
}

// From returns the control that a request is under.
func From(ctx context.Context) *Control { return ctx.Value(controlKey{}).(*Control) }

// OfRequest is the authorizer of whichever cluster a request is for. It records what it allows and denies.
var OfRequest = authorizer.AuthorizerFunc(func(ctx context.Context, asked authorizer.Attributes) (authorizer.Decision, string, error) {
	return decide(From(ctx).Needs(asked.GetUser(), rightOf(asked)))
})

// Needs says whether a user has a right, and records it as used or denied.
func (c *Control) Needs(who user.Info, right Right) bool {
	if IsUnlimited(who) {
		return true
	}
	right.Holder = who.GetName()
	allowing := c.allowing(who, right)
	c.record(right, allowing)
	return len(allowing) > 0
}

// Has says whether a user has a right, and records nothing.
func (c *Control) Has(who user.Info, right Right) bool {
	return IsUnlimited(who) || len(c.allowing(who, right)) > 0
}

// Ask is Allows as an authorizer, for the expressions of policies and webhooks.
func (c *Control) Ask() authorizer.AuthorizerFunc {
	return func(_ context.Context, asked authorizer.Attributes) (authorizer.Decision, string, error) {
		return decide(c.Allows(asked))
	}
}

func decide(isAllowed bool) (authorizer.Decision, string, error) {
	if isAllowed {
		return authorizer.DecisionAllow, "", nil
	}
	return authorizer.DecisionNoOpinion, "", nil
}

// Allows answers a question, which counts as neither a use nor a denial.
func (c *Control) Allows(asked authorizer.Attributes) bool {
	return c.Has(asked.GetUser(), rightOf(asked))
}

// Rules returns all that a user may do in a namespace.
func (c *Control) Rules(who user.Info, namespace string) (rules []rbacv1.PolicyRule) {
	if IsUnlimited(who) {
		return everything()
	}
	for _, held := range c.grants.rolesOf(who, namespace) {
		granted, _ := c.grants.rulesOf(held)
		rules = append(rules, granted...)
	}
	return rules
}

// IsUnlimited goes by the group that a server lets do anything. No name has rights of its own.
func IsUnlimited(who user.Info) bool {
	return slices.Contains(who.GetGroups(), user.SystemPrivilegedGroup)
}

// allowing returns every role of the user's that gives a right.
func (c *Control) allowing(who user.Info, right Right) []role {
	return slices.DeleteFunc(c.grants.rolesOf(who, right.Namespace), func(held role) bool {
		rules, _ := c.grants.rulesOf(held)
		return !covers(rules, right.rule())
	})
}

func covers(held []rbacv1.PolicyRule, wanted ...rbacv1.PolicyRule) bool {
	isCovered, _ := rbacvalidation.Covers(held, wanted)
	return isCovered
}
