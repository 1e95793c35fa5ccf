package simulate

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	karpenterv1 "github.com/ironpool-dev/ironpool/api/karpenter/v1"
	"github.com/ironpool-dev/ironpool/internal/sdk/convert"
	"github.com/ironpool-dev/ironpool/internal/server/ec2"
)

var hostedClassKind = karpenterv1.SchemeGroupVersion.WithKind("OpenshiftEC2NodeClass")

// hostedClasses plays HyperShift, which renders an EC2NodeClass for each OpenshiftEC2NodeClass and reports on it.
// The garbage collector removes the rendering, where HyperShift has a finalizer.
type hostedClasses struct{ client.Client }

func newHostedClass() *unstructured.Unstructured {
	class := &unstructured.Unstructured{}
	class.SetGroupVersionKind(hostedClassKind)
	return class
}

func registerHostedClasses(mgr manager.Manager) error {
	_, err := mgr.GetRESTMapper().RESTMapping(hostedClassKind.GroupKind(), hostedClassKind.Version)
	if meta.IsNoMatchError(err) {
		return nil // The cluster is not hosted.
	}
	if err != nil {
		return err
	}
	return builder.ControllerManagedBy(mgr).For(newHostedClass()).Owns(&ec2.NewObject().Unstructured).Complete(hostedClasses{mgr.GetClient()})
}

func (h hostedClasses) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	stored := newHostedClass()
	if err := h.Get(ctx, request.NamespacedName, stored); err != nil || stored.GetDeletionTimestamp() != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	class, err := convert.To[karpenterv1.OpenshiftEC2NodeClass](stored)
	if err != nil {
		return reconcile.Result{}, err
	}
	rendered := ec2.NewObject()
	if err := h.Get(ctx, request.NamespacedName, rendered); client.IgnoreNotFound(err) != nil {
		return reconcile.Result{}, err
	}
	if rendered.GetUID() != "" && metav1.GetControllerOf(rendered) == nil {
		return reconcile.Result{}, nil // The test has written that class itself, and so plays HyperShift.
	}

	if rendered, err = render(class); err != nil {
		return reconcile.Result{}, err
	}
	applied := client.ApplyConfigurationFromUnstructured(&rendered.Unstructured)
	if err := h.Apply(ctx, applied, client.FieldOwner("hypershift"), client.ForceOwnership); err != nil {
		return reconcile.Result{}, err
	}
	resolved, err := rendered.Typed()
	if err != nil {
		return reconcile.Result{}, err
	}
	report := hostedStatus(class, resolved.Status)
	if equality.Semantic.DeepEqual(report, class.Status) {
		return reconcile.Result{}, nil
	}
	if stored.Object["status"], err = runtime.DefaultUnstructuredConverter.ToUnstructured(&report); err != nil {
		return reconcile.Result{}, err
	}
	return reconcile.Result{}, client.IgnoreNotFound(h.Status().Update(ctx, stored))
}

// hostedStatus copies the provider's conditions, which so keep the generation of the rendered class.
func hostedStatus(class *karpenterv1.OpenshiftEC2NodeClass, found ec2.Status) karpenterv1.OpenshiftEC2NodeClassStatus {
	report := karpenterv1.OpenshiftEC2NodeClassStatus{Conditions: slices.Clone(class.Status.Conditions), Version: class.Spec.Version}
	for _, subnet := range found.Subnets {
		report.Subnets = append(report.Subnets, karpenterv1.Subnet{ID: subnet.ID, Zone: subnet.Zone})
	}
	for _, group := range found.SecurityGroups {
		report.SecurityGroups = append(report.SecurityGroups, karpenterv1.SecurityGroup{ID: group.ID, Name: group.Name})
	}
	for _, condition := range found.Conditions {
		meta.SetStatusCondition(&report.Conditions, metav1.Condition(condition))
	}
	meta.SetStatusCondition(&report.Conditions, metav1.Condition{
		Type: karpenterv1.ConditionVersionResolved, Status: metav1.ConditionTrue, Reason: "VersionResolved", ObservedGeneration: class.Generation,
	})
	return report
}
