package memserver

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"

	"github.com/ironpool-dev/ironpool/internal/server/access"
	"github.com/ironpool-dev/ironpool/internal/server/builtin"
	"github.com/ironpool-dev/ironpool/internal/server/memstore"
	"github.com/ironpool-dev/ironpool/internal/server/plugins"
	"github.com/ironpool-dev/ironpool/internal/server/policies"
	"github.com/ironpool-dev/ironpool/internal/server/webhooks"
)

// admitter is the admission of whichever server a request is for. Handlers are shared, so they cannot hold one.
// Its steps are in the order of a real server's.
type admitter struct{}

func (admitter) Handles(admission.Operation) bool { return true }

// judges is false of a seed, which stands for an object that was admitted long ago.
func (s *Server) judges(ctx context.Context) bool { return !s.bare && !memstore.IsSeeding(ctx) }

// Admit implements admission.MutationInterface.
func (admitter) Admit(ctx context.Context, write admission.Attributes, objects admission.ObjectInterfaces) error {
	s := ctx.Value(serverKey{}).(*Server)
	plugins.Mutate(ctx, write)
	if !s.judges(ctx) {
		return nil
	}
	if err := plugins.CheckNamespace(ctx, write); err != nil || !webhooks.AnyIn(s.store) {
		return err
	}
	hooks, err := s.webhooks()
	if err != nil {
		return err
	}
	builtin.BeforeWebhooks(write)
	if err := hooks.Admit(ctx, write, objects); err != nil {
		return err
	}
	plugins.Mutate(ctx, write) // A container that a webhook has added gets its defaults too.
	return nil
}

// Validate implements admission.ValidationInterface.
func (admitter) Validate(ctx context.Context, write admission.Attributes, objects admission.ObjectInterfaces) error {
	s := ctx.Value(serverKey{}).(*Server)
	if !s.judges(ctx) {
		return nil
	}
	warnOfWhatIsNotActedOn(ctx, write)
	if err := s.access.CheckEscalation(write); err != nil {
		return err
	}
	if err := plugins.Validate(ctx, write, s); err != nil {
		return err
	}
	if err := validateIf(ctx, policies.AnyIn(s.store), s.policies, write, objects); err != nil {
		return err
	}
	if err := validateIf(ctx, webhooks.AnyIn(s.store), s.webhooks, write, objects); err != nil {
		return err
	}
	return plugins.ChargeQuotas(ctx, write)
}

type validator interface {
	Validate(context.Context, admission.Attributes, admission.ObjectInterfaces) error
}

// validateIf builds a validator only for a cluster that has a use for it.
func validateIf[V validator](ctx context.Context, isUsed bool, build func() (V, error), write admission.Attributes, objects admission.ObjectInterfaces) error {
	if !isUsed {
		return nil
	}
	built, err := build()
	if err != nil {
		return err
	}
	return built.Validate(ctx, write, objects)
}

func (s *Server) newWebhooks() (*webhooks.Admission, error) {
	client, err := kubernetes.NewForConfig(s.loopback())
	return webhooks.NewAdmission(s.store, &s.route, client, s.access.Ask()), err
}

func (s *Server) newPolicies() (*policies.Admission, error) {
	core, coreErr := kubernetes.NewForConfig(s.loopback())
	others, othersErr := dynamic.NewForConfig(s.loopback())
	cluster := policies.Cluster{Store: s.store, Core: core, Dynamic: others, Authorize: s.access.Ask(), Mapping: s.Mapping}
	return policies.New(cluster), errors.Join(coreErr, othersErr)
}

// mayRefuse says whether admitter could have anything against a request for a custom resource.
func mayRefuse(ctx context.Context) bool {
	s := ctx.Value(serverKey{}).(*Server)
	if s.bare {
		return false
	}
	if who, _ := request.UserFrom(ctx); !access.IsUnlimited(who) || policies.AnyIn(s.store) || webhooks.AnyIn(s.store) {
		return true
	}
	info, _ := request.RequestInfoFrom(ctx)
	if info.Namespace == "" {
		return false
	}
	namespace := s.store.Get(memstore.Key(corev1.Resource("namespaces"), "", info.Namespace))
	return namespace == nil || namespace.Deleting || len(s.store.In(plugins.Quotas, info.Namespace)) > 0
}
