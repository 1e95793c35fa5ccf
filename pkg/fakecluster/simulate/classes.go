package simulate

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ironpool-dev/ironpool/internal/ec2"
)

const classHashVersion = "v5"

// classes plays the AWS provider's controllers that hash an EC2NodeClass and resolve its images.
type classes struct{ client.Client }

func registerClasses(mgr manager.Manager) error {
	return builder.ControllerManagedBy(mgr).
		For(&ec2.EC2NodeClass{}).
		Complete(reconcile.AsReconciler(mgr.GetClient(), classes{mgr.GetClient()}))
}

// Reconcile writes by patch, since our type lacks most of a real class's fields.
func (c classes) Reconcile(ctx context.Context, class *ec2.EC2NodeClass) (reconcile.Result, error) {
	hash, err := class.Hash()
	if err != nil {
		return reconcile.Result{}, err
	}
	before := class.DeepCopy()
	unchanged := client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})
	if class.Annotations[ec2.AnnotationHash] != hash {
		metav1.SetMetaDataAnnotation(&class.ObjectMeta, ec2.AnnotationHash, hash)
		metav1.SetMetaDataAnnotation(&class.ObjectMeta, ec2.AnnotationHashVersion, classHashVersion)
		return reconcile.Result{}, client.IgnoreNotFound(c.Patch(ctx, class, unchanged))
	}
	resolveImages(class)
	if equality.Semantic.DeepEqual(before.Status, class.Status) {
		return reconcile.Result{}, nil
	}
	return reconcile.Result{}, client.IgnoreNotFound(c.Status().Patch(ctx, class, unchanged))
}

func resolveImages(class *ec2.EC2NodeClass) {
	class.Status.AMIs = nil
	for _, term := range class.Spec.AMISelectorTerms {
		if found, exists := imageByID(term.ID); exists {
			fits := corev1.NodeSelectorRequirement{
				Key:      corev1.LabelArchStable,
				Operator: corev1.NodeSelectorOpIn,
				Values:   []string{found.architecture},
			}
			class.Status.AMIs = append(class.Status.AMIs, ec2.AMI{ID: term.ID, Requirements: []corev1.NodeSelectorRequirement{fits}})
		}
	}
	if len(class.Status.AMIs) == 0 {
		class.StatusConditions().SetFalse(ec2.ConditionAMIsReady, "AMINotFound", "no image has one of these IDs")
		return
	}
	class.StatusConditions().SetTrue(ec2.ConditionAMIsReady)
}
