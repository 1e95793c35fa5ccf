package fakecluster

import (
	"fmt"
	"net/http"
	"path"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/client-go/rest"

	"github.com/ironpool-dev/ironpool/internal/server/access"
)

// ConfigFor returns a configuration for a user in some groups. It may do only what its roles allow.
func (c *Cluster) ConfigFor(user string, groups ...string) *rest.Config {
	return c.server.Config(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		c.traffic.ServeHTTP(w, r.WithContext(access.As(r.Context(), user, groups)))
	}))
}

// ConfigForServiceAccount is ConfigFor for a service account, which need not exist.
func (c *Cluster) ConfigForServiceAccount(namespace, name string) *rest.Config {
	return c.ConfigFor(serviceaccount.MakeUsername(namespace, name))
}

// Right is one verb on one resource.
type Right struct {
	// Holder is the user who was denied it, or the role that grants it, as in "ClusterRole manager" or "Role system/leader".
	Holder string
	Verb   string
	// Resource may have a subresource, as in "pods/status". For a request that is of no resource, it is the path.
	Group, Resource string
	// Namespace and Name are empty where the right has none.
	Namespace, Name string
}

// String returns a line such as "ClusterRole manager: create deployments.apps".
func (r Right) String() string {
	resource := schema.GroupResource{Group: r.Group, Resource: r.Resource}
	return strings.TrimSpace(fmt.Sprintf("%s: %s %s %s", r.Holder, r.Verb, resource, path.Join(r.Namespace, r.Name)))
}

// DeniedRights returns each right that a request has lacked so far. A controller often hides those in its retries.
func (c *Cluster) DeniedRights() []Right { return rights(c.server.Access().Denied()) }

// UnusedRights returns each right of a bound role that no request has needed so far.
// A watch counts as a use of list too, since an informer falls back on that.
func (c *Cluster) UnusedRights() []Right { return rights(c.server.Access().Unused()) }

func rights(found []access.Right) (all []Right) {
	for _, right := range found {
		all = append(all, Right(right))
	}
	return all
}
