package access

import (
	"context"
	"crypto/rand"
	"net/http"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/ironpool-dev/ironpool/internal/server/memstore"
)

// Audience is the one that the cluster itself accepts.
const Audience = "https://kubernetes.default.svc"

// token is good while its service account is there.
type token struct {
	namespace, name string
	uid             types.UID
	audiences       []string
	expiry          time.Time
}

// Issue returns a token for a service account. It is random text, and no JWT.
func (c *Control) Issue(account *corev1.ServiceAccount, audiences []string, expiry time.Time) string {
	text := rand.Text()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.tokens[text] = token{namespace: account.Namespace, name: account.Name, uid: account.UID, audiences: audiences, expiry: expiry}
	return text
}

// Review returns whose a token is, and those of audiences that it is for. It returns nil for one that is no good.
func (c *Control) Review(text string, audiences []string) (who user.Info, shared []string) {
	c.mu.Lock()
	issued, isKnown := c.tokens[text]
	c.mu.Unlock()
	if !isKnown || time.Now().After(issued.expiry) {
		return nil, nil
	}
	account := c.store.Get(memstore.Key(corev1.Resource("serviceaccounts"), issued.namespace, issued.name))
	shared = sets.List(sets.New(audiences...).Intersection(sets.New(issued.audiences...)))
	if account == nil || account.UID != issued.uid || len(shared) == 0 {
		return nil, nil
	}
	return &user.DefaultInfo{
		Name:   serviceaccount.MakeUsername(issued.namespace, issued.name),
		UID:    string(issued.uid),
		Groups: append(serviceaccount.MakeGroupNames(issued.namespace), user.AllAuthenticated),
	}, shared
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
	if r.Context().Value(strangerKey{}) != nil || (hasToken && c.Enforces()) {
		return nil
	}
	if who, isSet := r.Context().Value(callerKey{}).(*user.DefaultInfo); isSet {
		return who
	}
	return &user.DefaultInfo{Name: Admin, Groups: []string{user.SystemPrivilegedGroup, user.AllAuthenticated}}
}
