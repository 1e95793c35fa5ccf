package access

import (
	"context"
	"crypto/rand"
	"net/http"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/ironpool-dev/ironpool/internal/server/memstore"
)

// Audience is the one that the cluster itself accepts.
const Audience = "https://kubernetes.default.svc"

// Token is good until it expires, or one of its objects is gone.
type Token struct {
	Account memstore.Identity
	// Bound is a pod, a Secret or a node, or nil.
	Bound     *memstore.Identity
	Audiences []string
	Expiry    time.Time
}

// Issue returns a token's text. It is random, and no JWT.
func (c *Control) Issue(token Token) string {
	text := rand.Text()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.tokens[text] = token
	return text
}

// Review returns whose a token is, and those of audiences that it is for. It returns nil for one that is no good.
func (c *Control) Review(text string, audiences []string) (who user.Info, shared []string) {
	c.mu.Lock()
	token, isKnown := c.tokens[text]
	c.mu.Unlock()
	if !isKnown || time.Now().After(token.Expiry) || !c.exists(token.Account) || (token.Bound != nil && !c.exists(*token.Bound)) {
		return nil, nil
	}
	shared = sets.List(sets.New(audiences...).Intersection(sets.New(token.Audiences...)))
	if len(shared) == 0 {
		return nil, nil
	}
	return &user.DefaultInfo{
		Name:   serviceaccount.MakeUsername(token.Account.Namespace, token.Account.Name),
		UID:    string(token.Account.UID),
		Groups: append(serviceaccount.MakeGroupNames(token.Account.Namespace), user.AllAuthenticated),
	}, shared
}

func (c *Control) exists(object memstore.Identity) bool {
	record := c.store.Get(memstore.Key(object.Resource, object.Namespace, object.Name))
	return record != nil && record.UID == object.UID
}

type strangerKey struct{}

// FromStranger marks a request that has come over a socket, and is therefore refused unless it has a service account's token.
func FromStranger(ctx context.Context) context.Context {
	return context.WithValue(ctx, strangerKey{}, true)
}

type callerKey struct{}

// As makes a request a user's, as a client certificate would. The user can still show a token, or impersonate another.
func As(ctx context.Context, name string, groups []string) context.Context {
	groups = append(slices.Clone(groups), user.AllAuthenticated)
	if namespace, _, err := serviceaccount.SplitUsername(name); err == nil {
		groups = append(groups, serviceaccount.MakeGroupNames(namespace)...)
	}
	return context.WithValue(ctx, callerKey{}, &user.DefaultInfo{Name: name, Groups: groups})
}

// Authenticate returns who makes a request, or nil if it is to be refused.
func (c *Control) Authenticate(r *http.Request) user.Info {
	text, hasToken := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
	if hasToken {
		if who, _ := c.Review(text, []string{Audience}); who != nil {
			return who
		}
	}
	if r.Context().Value(strangerKey{}) != nil || hasToken {
		return nil
	}
	if who, isSet := r.Context().Value(callerKey{}).(*user.DefaultInfo); isSet {
		return who
	}
	return &user.DefaultInfo{Name: "admin", Groups: []string{user.SystemPrivilegedGroup, user.AllAuthenticated}}
}
