package memserver

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/plugin/policy/validating"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"

	"github.com/ironpool-dev/ironpool/internal/minor"
	"github.com/ironpool-dev/ironpool/internal/server/builtin"
	"github.com/ironpool-dev/ironpool/internal/server/memstore"
	"github.com/ironpool-dev/ironpool/internal/server/webhooks"
)

// admitter is the admission of whichever server a request is for. Handlers are shared, so they cannot hold one.
type admitter struct{}

func (admitter) Handles(admission.Operation) bool { return true }

// Admit implements admission.MutationInterface, which is where the real server checks the namespace.
func (admitter) Admit(ctx context.Context, attributes admission.Attributes, objects admission.ObjectInterfaces) error {
	server := ctx.Value(serverKey{}).(*Server)
	if server.bare {
		return nil
	}
	if err := checkNamespace(memstore.From(ctx), attributes); err != nil {
		return err
	}
	if hooks := server.webhooks.Load(); hooks != nil {
		builtin.BeforeWebhooks(ctx, attributes)
		return hooks.Admit(ctx, attributes, objects)
	}
	return nil
}

// Validate implements admission.ValidationInterface.
func (admitter) Validate(ctx context.Context, attributes admission.Attributes, objects admission.ObjectInterfaces) error {
	server := ctx.Value(serverKey{}).(*Server)
	if err := server.sayWhatIsNotActedOn(ctx, attributes); err != nil {
		return err
	}
	if err := server.access.CheckEscalation(attributes); err != nil {
		return err
	}
	if policies := server.policies.Load(); policies != nil {
		if err := policies.Validate(ctx, attributes, objects); err != nil {
			return err
		}
	}
	if hooks := server.webhooks.Load(); hooks != nil {
		return hooks.Validate(ctx, attributes, objects)
	}
	return nil
}

// CallWebhooks starts calling the admission webhooks that are stored, now or later.
func (s *Server) CallWebhooks() error {
	client, err := kubernetes.NewForConfig(s.loopback())
	if err != nil {
		return err
	}
	s.webhooks.Store(webhooks.NewAdmission(s.store, *s.route, client, s.access.Ask()))
	return nil
}

// mayRefuse says whether admitter could have anything against a request for a custom resource.
func mayRefuse(ctx context.Context) bool {
	server := ctx.Value(serverKey{}).(*Server)
	if server.policies.Load() != nil || server.webhooks.Load() != nil {
		return true
	}
	info, _ := request.RequestInfoFrom(ctx)
	if server.bare || info.Namespace == "" {
		return false
	}
	namespace := memstore.From(ctx).Get(memstore.Key(namespaces, "", info.Namespace))
	return namespace == nil || namespace.Deleting
}

var namespaces = corev1.Resource("namespaces")

// checkNamespace has the rules of the NamespaceLifecycle plugin, which itself needs an informer and sleeps.
func checkNamespace(store *memstore.Store, attributes admission.Attributes) error {
	resource, namespace := attributes.GetResource().GroupResource(), attributes.GetNamespace()
	deletes := attributes.GetOperation() == admission.Delete
	immortal := []string{metav1.NamespaceDefault, metav1.NamespaceSystem, metav1.NamespacePublic}
	switch {
	case resource == namespaces && deletes && slices.Contains(immortal, attributes.GetName()):
		return apierrors.NewForbidden(resource, attributes.GetName(), errors.New("this namespace may not be deleted"))
	case resource == namespaces || namespace == "" || deletes || resource.Resource == "localsubjectaccessreviews":
		return nil
	}
	record := store.Get(memstore.Key(namespaces, "", namespace))
	if record == nil {
		return apierrors.NewNotFound(namespaces, namespace)
	}
	if !record.Deleting || attributes.GetOperation() != admission.Create {
		return nil
	}
	err := admission.NewForbidden(
		attributes,
		fmt.Errorf("unable to create new content in namespace %s because it is being terminated", namespace),
	)
	if status, isStatus := errors.AsType[*apierrors.StatusError](err); isStatus {
		status.ErrStatus.Details.Causes = append(status.ErrStatus.Details.Causes, metav1.StatusCause{
			Type: corev1.NamespaceTerminatingCause, Message: fmt.Sprintf("namespace %s is being terminated", namespace), Field: "metadata.namespace",
		})
	}
	return err
}

// EnforcePolicies starts the real server's ValidatingAdmissionPolicy plugin. The policies that exist by now hold at once.
func (s *Server) EnforcePolicies() error {
	client, err := kubernetes.NewForConfig(s.loopback())
	if err != nil {
		return err
	}
	dynamicClient, err := dynamic.NewForConfig(s.loopback())
	if err != nil {
		return err
	}
	plugin, err := validating.NewPlugin(nil)
	if err != nil {
		return err
	}
	factory := informers.NewSharedInformerFactory(client, 0)
	plugin.SetExternalKubeInformerFactory(factory)
	plugin.SetExternalKubeClientSet(client)
	plugin.SetDynamicClient(dynamicClient)
	plugin.SetRESTMapper(mapper{server: s})
	minor.SetAuthorizer(plugin, s.access.Ask())
	plugin.SetDrainedNotification(s.open.Done())
	if err := plugin.ValidateInitialization(); err != nil {
		return fmt.Errorf("start the admission policy plugin: %w", err)
	}
	factory.Start(s.open.Done())
	s.Go(func(ctx context.Context) {
		<-ctx.Done()
		factory.Shutdown()
	})
	if !plugin.WaitForReady() {
		return errors.New("the admission policy plugin did not become ready")
	}
	s.policies.Store(plugin)
	return nil
}

// mapper finds the resource of a policy's parameters, which is all that the plugin asks of it.
type mapper struct {
	meta.RESTMapper
	server *Server
}

func (m mapper) RESTMapping(kind schema.GroupKind, versions ...string) (*meta.RESTMapping, error) {
	current, err := m.server.Mapper()
	if err != nil {
		return nil, err
	}
	return current.RESTMapping(kind, versions...)
}
