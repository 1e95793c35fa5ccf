package plugins

import (
	"context"
	"errors"
	"sync"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/warning"
	podsecurity "k8s.io/pod-security-admission/admission"
	"k8s.io/pod-security-admission/admission/api/load"
	securityapi "k8s.io/pod-security-admission/api"
	"k8s.io/pod-security-admission/metrics"
	"k8s.io/pod-security-admission/policy"

	"github.com/ironpool-dev/ironpool/internal/server/memstore"
)

// security is the server's own PodSecurity, with its default configuration. Every cluster shares it.
var security = sync.OnceValues(func() (*podsecurity.Admission, error) {
	configuration, configurationErr := load.LoadFromData(nil)
	evaluator, evaluatorErr := policy.NewEvaluator(policy.DefaultChecks(), nil)
	if err := errors.Join(configurationErr, evaluatorErr); err != nil {
		return nil, err
	}
	plugin := &podsecurity.Admission{
		Configuration: configuration, Evaluator: evaluator, NamespaceGetter: ofRequest{}, PodLister: ofRequest{},
		Metrics: metrics.NewPrometheusRecorder(securityapi.GetAPIVersion()), // Nothing registers it, so it counts nothing.
	}
	return plugin, plugin.CompleteConfiguration()
})

// ofRequest reads the cluster that a request is for.
type ofRequest struct{}

func (ofRequest) GetNamespace(ctx context.Context, name string) (*corev1.Namespace, error) {
	return memstore.Get[corev1.Namespace](memstore.From(ctx), namespaces, "", name)
}

func (ofRequest) ListPods(ctx context.Context, namespace string) ([]*corev1.Pod, error) {
	return memstore.ReadAll[corev1.Pod](memstore.From(ctx), corev1.Resource("pods"), namespace), nil
}

func (w write) checkSecurity(ctx context.Context) error {
	resource := w.GetResource().GroupResource()
	if w.GetOperation() == admission.Delete || (resource != namespaces && !(podsecurity.DefaultPodSpecExtractor{}).HasPodSpec(resource)) {
		return nil
	}
	plugin, err := security()
	if err != nil {
		return err
	}
	answer := plugin.Validate(ctx, &securityapi.AttributesRecord{
		Name: w.GetName(), Namespace: w.GetNamespace(), Kind: w.GetKind(), Resource: w.GetResource(), Subresource: w.GetSubresource(),
		Operation: admissionv1.Operation(w.GetOperation()), Object: w.GetObject(), OldObject: w.GetOldObject(), Username: w.GetUserInfo().GetName(),
	})
	for _, text := range answer.Warnings {
		warning.AddWarning(ctx, "", text)
	}
	if answer.Allowed {
		return nil
	}
	return &apierrors.StatusError{ErrStatus: *answer.Result}
}
