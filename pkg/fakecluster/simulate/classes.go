package simulate

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ironpool-dev/ironpool/internal/server/ec2"
)

const classHashVersion = "v5"

// classes plays the AWS provider's controllers that hash an EC2NodeClass and resolve its selectors.
type classes struct {
	client.Client
	images images
}

func registerClasses(mgr manager.Manager, known images) error {
	return builder.ControllerManagedBy(mgr).For(&ec2.NewObject().Unstructured).Complete(classes{mgr.GetClient(), known})
}

func (c classes) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	class := ec2.NewObject()
	if err := c.Get(ctx, request.NamespacedName, class); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	hash, err := class.Hash()
	if err != nil {
		return reconcile.Result{}, err
	}
	before := class.DeepCopy()
	if class.GetAnnotations()[ec2.AnnotationHash] != hash {
		class.SetAnnotations(labels.Merge(class.GetAnnotations(), labels.Set{ec2.AnnotationHash: hash, ec2.AnnotationHashVersion: classHashVersion}))
		return reconcile.Result{}, client.IgnoreNotFound(c.Update(ctx, class))
	}
	if err := c.resolve(class); err != nil || equality.Semantic.DeepEqual(before.Object, class.Object) {
		return reconcile.Result{}, err
	}
	return reconcile.Result{}, client.IgnoreNotFound(c.Status().Update(ctx, class))
}

func (c classes) resolve(object *ec2.Object) error {
	class, err := object.Typed()
	if err != nil {
		return err
	}
	found := ec2.Status{Conditions: class.Status.Conditions}
	for _, term := range class.Spec.AMISelectorTerms {
		if image, exists := c.images.find(term.ID); exists {
			fits := corev1.NodeSelectorRequirement{Key: corev1.LabelArchStable, Operator: corev1.NodeSelectorOpIn, Values: []string{image.Architecture}}
			found.AMIs = append(found.AMIs, ec2.AMI{ID: term.ID, Requirements: []corev1.NodeSelectorRequirement{fits}})
		}
	}
	// The provider puts the newest image first, whatever the order of the terms. Here the highest ID stands for that.
	slices.SortFunc(found.AMIs, func(a, b ec2.AMI) int { return strings.Compare(b.ID, a.ID) })
	for _, term := range class.Spec.SubnetSelectorTerms {
		found.Subnets = append(found.Subnets, ec2.Resource{ID: selectedBy(term, "subnet"), Zone: "test-zone-a"})
	}
	for _, term := range class.Spec.SecurityGroupSelectorTerms {
		found.SecurityGroups = append(found.SecurityGroups, ec2.Resource{ID: selectedBy(term, "sg"), Name: term.Name})
	}
	if object.Object["status"], err = runtime.DefaultUnstructuredConverter.ToUnstructured(&found); err != nil {
		return err
	}

	if len(found.AMIs) == 0 {
		const message = "the simulated cloud has no image with one of these IDs; state yours in KarpenterOptions.Images, or with --ami"
		object.StatusConditions().SetFalse(ec2.ConditionAMIsReady, "AMINotFound", message)
		return nil
	}
	object.StatusConditions().SetTrue(ec2.ConditionAMIsReady)
	return nil
}

// selectedBy returns the ID that a term finds. The simulated cloud has one resource for each name or set of tags.
func selectedBy(term ec2.SelectorTerm, prefix string) string {
	if term.ID != "" {
		return term.ID
	}
	return fmt.Sprintf("%s-%.8x", prefix, sha256.Sum256([]byte(term.Name+labels.Set(term.Tags).String())))
}
