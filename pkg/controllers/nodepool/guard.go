package nodepool

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	admissioninformers "k8s.io/client-go/informers/admissionregistration/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"

	"github.com/ironpool-dev/ironpool/internal/fleet/controller"
	"github.com/ironpool-dev/ironpool/pkg/karpenter"
)

// guard keeps the admission policies in place, or removes them.
func guard(ctx context.Context, running *sync.WaitGroup, kube kubernetes.Interface, enabled bool) error {
	policies := kube.AdmissionregistrationV1().ValidatingAdmissionPolicies()
	bindings := kube.AdmissionregistrationV1().ValidatingAdmissionPolicyBindings()
	if !enabled {
		for _, g := range karpenter.Guards("") {
			if err := errors.Join(remove(ctx, bindings, g.Binding.Name), remove(ctx, policies, g.Policy.Name)); err != nil {
				return fmt.Errorf("remove the admission policy: %w", err)
			}
		}
		return nil
	}

	review, err := kube.AuthenticationV1().SelfSubjectReviews().Create(ctx, &authenticationv1.SelfSubjectReview{}, metav1.CreateOptions{})
	if err != nil {
		return fmt.Errorf("ask for the controller's own identity: %w", err)
	}
	policyInformer := admissioninformers.NewTypedValidatingAdmissionPolicyInformer(kube, 0, nil)
	bindingInformer := admissioninformers.NewTypedValidatingAdmissionPolicyBindingInformer(kube, 0, nil)
	queue := controller.NewQueue[string](ctx)
	wake := func() { queue.Add("admission policies") }
	if err := errors.Join(
		controller.OnObject(policyInformer, func(*admissionv1.ValidatingAdmissionPolicy) { wake() }),
		controller.OnObject(bindingInformer, func(*admissionv1.ValidatingAdmissionPolicyBinding) { wake() }),
		controller.Start(ctx, running, policyInformer, bindingInformer),
	); err != nil {
		return err
	}
	wake()
	guards := karpenter.Guards(review.Status.UserInfo.Username)
	running.Go(func() {
		queue.Work(ctx, 1, func(ctx context.Context, _ string) (err error) {
			for _, g := range guards {
				err = errors.Join(err,
					restore(ctx, policies, policyInformer, g.Policy, func(p *admissionv1.ValidatingAdmissionPolicy) { p.Spec = g.Policy.Spec }),
					restore(ctx, bindings, bindingInformer, g.Binding, func(b *admissionv1.ValidatingAdmissionPolicyBinding) { b.Spec = g.Binding.Spec }))
			}
			return err
		})
	})
	return nil
}

type guardObject[T any] interface {
	comparable
	metav1.Object
	DeepCopy() T
}

type guardClient[T any] interface {
	Get(context.Context, string, metav1.GetOptions) (T, error)
	Update(context.Context, T, metav1.UpdateOptions) (T, error)
	Patch(context.Context, string, types.PatchType, []byte, metav1.PatchOptions, ...string) (T, error)
	Delete(context.Context, string, metav1.DeleteOptions) error
}

// restore creates by apply, which RBAC can limit to one name. It repairs by Update,
// since apply would keep a field that someone added to disarm the policy.
func restore[T guardObject[T]](
	ctx context.Context,
	client guardClient[T],
	informer cache.TypedSharedIndexInformer[T],
	want T,
	setSpec func(T),
) error {
	var none, written T
	live, err := fromCache(informer, "", want.GetName())
	if err != nil {
		return err
	}
	if live == none {
		var body []byte
		if body, err = json.Marshal(want); err == nil {
			written, err = client.Patch(ctx, want.GetName(), types.ApplyPatchType, body, applyOptions().ToPatchOptions())
		}
	} else {
		repaired := live.DeepCopy()
		if setSpec(repaired); equality.Semantic.DeepEqual(repaired, live) {
			return nil
		}
		written, err = client.Update(ctx, repaired, metav1.UpdateOptions{FieldManager: name})
	}
	if err != nil {
		return fmt.Errorf("restore %q: %w", want.GetName(), err)
	}
	return controller.AwaitWrite(ctx, informer, written)
}

func remove[T any](ctx context.Context, client guardClient[T], objectName string) error {
	_, err := client.Get(ctx, objectName, metav1.GetOptions{})
	if err == nil {
		err = client.Delete(ctx, objectName, metav1.DeleteOptions{})
	}
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}
