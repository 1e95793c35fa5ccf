package webhooks

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/generic"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/mutating"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/validating"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"

	"github.com/ironpool-dev/ironpool/internal/minor"
	"github.com/ironpool-dev/ironpool/internal/server/memstore"
)

var (
	mutatingConfigurations   = admissionregistrationv1.Resource("mutatingwebhookconfigurations")
	validatingConfigurations = admissionregistrationv1.Resource("validatingwebhookconfigurations")
)

// Admission calls the webhooks of a store. It makes the plugins anew whenever a configuration has changed,
// so a new one holds from the next request on, and no goroutine runs between requests.
type Admission struct {
	store     *memstore.Store
	route     *Route
	client    kubernetes.Interface
	authorize authorizer.AuthorizerFunc
	latest    atomic.Pointer[plugins]
}

// plugins are for one state of the configurations.
type plugins struct {
	records    []*memstore.Record
	mutating   *mutating.Plugin
	validating *validating.Plugin
}

// NewAdmission takes a client, by which the plugins read a namespace's labels.
func NewAdmission(store *memstore.Store, route *Route, client kubernetes.Interface, authorize authorizer.AuthorizerFunc) *Admission {
	return &Admission{store: store, route: route, client: client, authorize: authorize}
}

// AnyIn says whether a store has a webhook configuration.
func AnyIn(store *memstore.Store) bool {
	return len(store.All(mutatingConfigurations)) > 0 || len(store.All(validatingConfigurations)) > 0
}

// Admit calls the mutating webhooks, and then once more those that ask for it.
func (a *Admission) Admit(ctx context.Context, write admission.Attributes, objects admission.ObjectInterfaces) error {
	current, err := a.plugins()
	if err != nil {
		return err
	}
	if err := current.mutating.Admit(ctx, write, objects); err != nil || !write.GetReinvocationContext().ShouldReinvoke() {
		return err
	}
	write.GetReinvocationContext().SetIsReinvoke()
	return current.mutating.Admit(ctx, write, objects)
}

// Validate calls the validating webhooks.
func (a *Admission) Validate(ctx context.Context, write admission.Attributes, objects admission.ObjectInterfaces) error {
	current, err := a.plugins()
	if err != nil {
		return err
	}
	return current.validating.Validate(ctx, write, objects)
}

func (a *Admission) plugins() (*plugins, error) {
	records := append(a.store.All(mutatingConfigurations), a.store.All(validatingConfigurations)...)
	if latest := a.latest.Load(); latest != nil && slices.Equal(latest.records, records) {
		return latest, nil
	}
	made := &plugins{records: records}
	factory, err := a.snapshot(records)
	if err != nil {
		return nil, err
	}
	if made.mutating, err = mutating.NewMutatingWebhook(nil); err != nil {
		return nil, err
	}
	if made.validating, err = validating.NewValidatingAdmissionWebhook(nil); err != nil {
		return nil, err
	}
	for _, plugin := range []*generic.Webhook{made.mutating.Webhook, made.validating.Webhook} {
		plugin.SetAuthenticationInfoResolverWrapper(a.route.Wrap)
		plugin.SetExternalKubeClientSet(a.client)
		plugin.SetExternalKubeInformerFactory(factory)
		minor.SetAuthorizer(plugin, a.authorize)
		if err := plugin.ValidateInitialization(); err != nil {
			return nil, err
		}
	}
	a.latest.Store(made)
	return made, nil
}

// snapshot returns informers that hold the records and never run. That of namespaces is empty, so the plugins ask the server.
func (a *Admission) snapshot(records []*memstore.Record) (informers.SharedInformerFactory, error) {
	factory := informers.NewSharedInformerFactory(a.client, 0)
	freeze(factory, &corev1.Namespace{})
	mutators := freeze(factory, &admissionregistrationv1.MutatingWebhookConfiguration{})
	validators := freeze(factory, &admissionregistrationv1.ValidatingWebhookConfiguration{})

	var errs []error
	for _, record := range records {
		if record.Resource == mutatingConfigurations {
			configuration := &admissionregistrationv1.MutatingWebhookConfiguration{}
			errs = append(errs, configuration.Unmarshal(record.Data), mutators.Add(configuration))
			for i := range configuration.Webhooks {
				a.dropNeedlessCertificate(&configuration.Webhooks[i].ClientConfig)
			}
			continue
		}
		configuration := &admissionregistrationv1.ValidatingWebhookConfiguration{}
		errs = append(errs, configuration.Unmarshal(record.Data), validators.Add(configuration))
		for i := range configuration.Webhooks {
			a.dropNeedlessCertificate(&configuration.Webhooks[i].ClientConfig)
		}
	}
	return factory, errors.Join(errs...)
}

// dropNeedlessCertificate is for a webhook that is never dialled. Its caBundle may be a placeholder, which the plugin would refuse.
func (a *Admission) dropNeedlessCertificate(config *admissionregistrationv1.WebhookClientConfig) {
	if a.route.Fallback != nil || config.Service != nil {
		config.CABundle = nil
	}
}

func freeze(factory informers.SharedInformerFactory, example runtime.Object) cache.Store {
	return factory.InformerFor(example, func(kubernetes.Interface, time.Duration) cache.SharedIndexInformer {
		return frozen{cache.NewSharedIndexInformer(nil, example, 0, cache.Indexers{})}
	}).GetStore()
}

// frozen is an informer that has synced, and never changes.
type frozen struct{ cache.SharedIndexInformer }

func (frozen) HasSynced() bool { return true }

func (f frozen) AddEventHandler(cache.ResourceEventHandler) (cache.ResourceEventHandlerRegistration, error) {
	return f, nil
}
