// Package access says who makes a request to a fake cluster, and what RBAC lets them do.
// It reads roles and bindings from the store at each request, so a new one holds at once.
package access

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	rbacvalidation "k8s.io/component-helpers/auth/rbac/validation"

	"github.com/ironpool-dev/ironpool/internal/server/memstore"
)

// Admin is who makes a request that has no token and impersonates nobody. It may do anything.
const Admin = "admin"

// Control is one cluster's access control. Until Enforce is called it allows everything.
type Control struct {
	store    *memstore.Store
	enforces atomic.Bool

	mu     sync.Mutex
	tokens map[string]token
	denied sets.Set[Right]
	// used has, for each role, the requests that it has allowed.
	used map[role]sets.Set[Right]
}

// New returns the access control of a store.
func New(store *memstore.Store) *Control {
	return &Control{store: store, tokens: map[string]token{}, denied: sets.New[Right](), used: map[role]sets.Set[Right]{}}
}

// Enforce turns RBAC on.
func (c *Control) Enforce() { c.enforces.Store(true) }

// Enforces says whether RBAC is on.
func (c *Control) Enforces() bool { return c.enforces.Load() }

type controlKey struct{}

// With says which cluster's control a request is under, since every cluster shares the handlers.
func With(ctx context.Context, control *Control) context.Context {
	return context.WithValue(ctx, controlKey{}, control)
}

// From returns the control that a request is under.
func From(ctx context.Context) *Control { return ctx.Value(controlKey{}).(*Control) }

// OfRequest is the authorizer of whichever cluster a request is for. It records what it allows and denies.
var OfRequest = authorizer.AuthorizerFunc(func(ctx context.Context, asked authorizer.Attributes) (authorizer.Decision, string, error) {
	c := From(ctx)
	if c.isUnlimited(asked.GetUser()) {
		return authorizer.DecisionAllow, "", nil
	}
	right := rightOf(asked)
	allowing := c.allowing(asked.GetUser(), right)
	c.record(right, allowing)
	return decide(len(allowing) > 0)
})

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
	return c.isUnlimited(asked.GetUser()) || len(c.allowing(asked.GetUser(), rightOf(asked))) > 0
}

// Rules returns all that a user may do in a namespace.
func (c *Control) Rules(who user.Info, namespace string) (rules []rbacv1.PolicyRule) {
	if c.isUnlimited(who) {
		return everything()
	}
	for _, held := range c.rolesOf(who, namespace) {
		granted, _ := c.rulesOf(held)
		rules = append(rules, granted...)
	}
	return rules
}

func (c *Control) isUnlimited(who user.Info) bool {
	return !c.Enforces() || who.GetName() == Admin || slices.Contains(who.GetGroups(), user.SystemPrivilegedGroup)
}

// allowing returns every role of the user's that gives a right.
func (c *Control) allowing(who user.Info, right Right) []role {
	return slices.DeleteFunc(c.rolesOf(who, right.Namespace), func(held role) bool {
		rules, _ := c.rulesOf(held)
		return !covers(rules, right.rule())
	})
}

func covers(held []rbacv1.PolicyRule, wanted ...rbacv1.PolicyRule) bool {
	isCovered, _ := rbacvalidation.Covers(held, wanted)
	return isCovered
}
