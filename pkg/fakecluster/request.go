package fakecluster

import (
	"cmp"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Request is one that a client has made. The cluster's own loops, and discovery, make none that count.
type Request struct {
	// Verb is get, list, watch, create, update, patch, delete or deletecollection.
	Verb        string
	Resource    schema.GroupVersionResource
	Subresource string
	Namespace   string
	// Name is empty for a create, whose Body has it.
	Name string
	// User is whose config or token it is, "admin" by default, or whom the client impersonates.
	User  string
	Query url.Values
	// Body is encoded as ContentType says. Typed clients send built-in kinds as protobuf.
	Body        []byte
	ContentType string
	// Time is when it arrived.
	Time time.Time

	// Code is the HTTP status of the answer. It is 0 until there is one, and so always for a Fault's Match.
	Code int
	// Refusal is the message of an answer that is an error.
	Refusal string
	// Changed says that it changed what is stored. A dry run does not, nor a write of what is there already.
	Changed bool
	// Fault is the injected one that hit it, or nil. Of several, it is the last.
	Fault *Fault

	// created is the name of the object that a create has stored.
	created string
}

// IsWrite says whether its verb is one that can change something.
func (r Request) IsWrite() bool { return r.Verb != "get" && r.Verb != "list" && r.Verb != "watch" }

// String returns one line, such as "12:00:00.000 admin patch pods/status default/web: 200, changed".
func (r Request) String() string {
	what := path.Join(r.Resource.GroupResource().String(), r.Subresource) + " " + path.Join(r.Namespace, cmp.Or(r.Name, r.created))
	outcome := []string{strconv.Itoa(r.Code)}
	if r.Code == 0 {
		outcome[0] = "no answer yet"
	}
	if r.Changed {
		outcome = append(outcome, "changed")
	} else if r.IsWrite() && r.Code != 0 && r.Refusal == "" {
		outcome = append(outcome, "unchanged")
	}
	if r.Fault != nil {
		outcome = append(outcome, "hit by a fault")
	}
	if r.Refusal != "" {
		outcome = append(outcome, fmt.Sprintf("%.200q", r.Refusal))
	}
	return fmt.Sprintf("%s %s %s %s: %s", r.Time.Format("15:04:05.000"), r.User, r.Verb, strings.TrimSpace(what), strings.Join(outcome, ", "))
}

// Requests returns the requests so far, in the order of their arrival.
func (c *Cluster) Requests() []Request {
	c.traffic.mu.Lock()
	defer c.traffic.mu.Unlock()
	return slices.Clone(c.traffic.log)
}
