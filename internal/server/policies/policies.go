// Package policies enforces a fake cluster's ValidatingAdmissionPolicies, through the API server's own dispatcher.
// The server's plugin would load them with informers, a second late. Here each request reads the store.
package policies

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/plugin/policy/generic"
	"k8s.io/apiserver/pkg/admission/plugin/policy/matching"
	"k8s.io/apiserver/pkg/admission/plugin/policy/validating"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"

	"github.com/ironpool-dev/ironpool/internal/server/memstore"
)

var (
	policies = admissionregistrationv1.Resource("validatingadmissionpolicies")
	bindings = admissionregistrationv1.Resource("validatingadmissionpolicybindings")
)

// Cluster is what policies read.
type Cluster struct {
	Store     *memstore.Store
	Core      kubernetes.Interface
	Dynamic   dynamic.Interface
	Authorize authorizer.AuthorizerFunc
	Mapping   func(schema.GroupVersionKind) (*meta.RESTMapping, error)
}

// Admission is the policies of one cluster.
type Admission struct {
	cluster    Cluster
	dispatcher generic.Dispatcher[validating.PolicyHook]
	latest     atomic.Pointer[loaded]
}

// loaded is for one state of the policies and their bindings.
type loaded struct {
	records []*memstore.Record
	hooks   []validating.PolicyHook
}

// New starts no goroutine.
func New(cluster Cluster) *Admission {
	matcher := matching.NewMatcher(namespaces{cluster.Store}, cluster.Core)
	return &Admission{cluster: cluster, dispatcher: validating.NewDispatcher(cluster.Authorize, generic.NewPolicyMatcher(matcher))}
}

// AnyIn says whether a policy is bound.
func AnyIn(store *memstore.Store) bool { return len(store.All(bindings)) > 0 }

// Validate refuses a write that a policy denies.
func (a *Admission) Validate(ctx context.Context, write admission.Attributes, objects admission.ObjectInterfaces) error {
	if resource := write.GetResource(); resource.Group == policies.Group && strings.Contains(resource.Resource, "admissionpolic") {
		return nil // No policy can keep itself from being mended.
	}
	hooks := slices.Clone(a.load().hooks)
	for i := range hooks {
		a.addParameters(&hooks[i])
	}
	return a.dispatcher.Dispatch(ctx, write, objects, hooks)
}

func (a *Admission) load() *loaded {
	store := a.cluster.Store
	ofPolicies, ofBindings := store.All(policies), store.All(bindings)
	current := &loaded{records: slices.Concat(ofPolicies, ofBindings)}
	if latest := a.latest.Load(); latest != nil && slices.Equal(latest.records, current.records) {
		return latest
	}
	byPolicy := map[string][]*validating.PolicyBinding{}
	for _, record := range ofBindings {
		binding := memstore.Read[validating.PolicyBinding](record)
		byPolicy[binding.Spec.PolicyName] = append(byPolicy[binding.Spec.PolicyName], binding)
	}
	for _, record := range ofPolicies {
		if bound := byPolicy[record.Name]; len(bound) > 0 {
			policy := memstore.Read[validating.Policy](record)
			current.hooks = append(current.hooks, validating.PolicyHook{Policy: policy, Bindings: bound, Evaluator: compile(policy).validator})
		}
	}
	a.latest.Store(current)
	return current
}

func (a *Admission) addParameters(hook *validating.PolicyHook) {
	kind := hook.Policy.Spec.ParamKind
	if kind == nil {
		return
	}
	mapping, err := a.cluster.Mapping(schema.FromAPIVersionAndKind(kind.APIVersion, kind.Kind))
	if err != nil {
		hook.ConfigurationError = fmt.Errorf("failed to find resource referenced by paramKind: %w", err)
		return
	}
	hook.ParamScope, hook.ParamInformer = mapping.Scope, parameters{client: a.cluster.Dynamic.Resource(mapping.Resource)}
}
