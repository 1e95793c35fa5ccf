package nodepool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/internal/sdk/await"
	"github.com/ironpool-dev/ironpool/pkg/karpenter"
)

// UninstallOptions tune Uninstall. The zero value works.
type UninstallOptions struct {
	// DryRun only reports the steps.
	DryRun bool
	// Report, if set, is told of each step once it is done.
	Report func(step string)
	// Warn, if set, is told of each NodePool whose template has something that its pool's has not.
	// To apply a manifest that lacks it may replace the nodes.
	Warn func(warning string)
}

// Uninstall undoes what the controller holds on a cluster: it removes the admission policies, releases
// every NodePool, and drops the pools' finalizers. No node is replaced, and the pools can then be deleted.
// The controller must have been stopped. It can be run again after a failure.
func Uninstall(ctx context.Context, config *rest.Config, options UninstallOptions) error {
	kube, kubeErr := kubernetes.NewForConfig(config)
	objects, metadataErr := metadata.NewForConfig(config)
	if err := cmp.Or(kubeErr, metadataErr); err != nil {
		return err
	}
	u := uninstaller{options, kube, objects}
	if !options.DryRun {
		if err := u.awaitStopped(ctx); err != nil {
			return err
		}
	}
	if options.Warn != nil {
		if err := warnOfAdditions(ctx, config, options.Warn); err != nil {
			return fmt.Errorf("compare the NodePools with their pools: %w", err)
		}
	}
	if err := u.removePolicies(ctx); err != nil {
		return err
	}
	if err := u.each(ctx, nodePoolResource, "NodePool/%s released", isHeld, release); err != nil {
		return err
	}
	hasFinalizer := func(pool *metav1.PartialObjectMetadata) bool {
		return slices.Contains(pool.Finalizers, karpenterv1beta1.Finalizer)
	}
	return u.each(ctx, poolResource, "OpenshiftNodePool/%s finalizer removed", hasFinalizer, dropFinalizer)
}

type uninstaller struct {
	UninstallOptions
	kube     kubernetes.Interface
	metadata metadata.Interface
}

func (u uninstaller) report(format, name string) {
	if u.Report != nil {
		u.Report(fmt.Sprintf(format, name))
	}
}

// awaitStopped fails if the controller renews its Lease, since it would put everything back.
// One that was killed leaves a Lease that must run out.
func (u uninstaller) awaitStopped(ctx context.Context) error {
	firstSeen, began := map[string]string{}, time.Now()
	err := await.Until(ctx, func(ctx context.Context) (bool, error) {
		leases, err := u.kube.CoordinationV1().Leases("").List(ctx, metav1.ListOptions{FieldSelector: "metadata.name=" + name})
		if err != nil {
			return false, err
		}
		held := false
		for _, lease := range leases.Items {
			if ptr.Deref(lease.Spec.HolderIdentity, "") == "" {
				continue
			}
			firstSeen[lease.Namespace] = cmp.Or(firstSeen[lease.Namespace], lease.ResourceVersion)
			if firstSeen[lease.Namespace] != lease.ResourceVersion {
				return false, fmt.Errorf("it is running, as %s: stop it first", *lease.Spec.HolderIdentity)
			}
			held = held || time.Since(began) < time.Duration(ptr.Deref(lease.Spec.LeaseDurationSeconds, 0))*time.Second
		}
		return !held, nil
	})
	if err != nil {
		return fmt.Errorf("wait until the node pool controller has stopped: %w", err)
	}
	return nil
}

func (u uninstaller) removePolicies(ctx context.Context) error {
	options := metav1.DeleteOptions{}
	if u.DryRun {
		options.DryRun = []string{metav1.DryRunAll}
	}
	removed := func(format, name string, err error) error {
		if err == nil {
			u.report(format, name)
		} else if !apierrors.IsNotFound(err) {
			return fmt.Errorf("remove the admission policy: %w", err)
		}
		return nil
	}
	admission := u.kube.AdmissionregistrationV1()
	for _, g := range karpenter.Guards("") {
		bindingErr := admission.ValidatingAdmissionPolicyBindings().Delete(ctx, g.Binding.Name, options)
		policyErr := admission.ValidatingAdmissionPolicies().Delete(ctx, g.Policy.Name, options)
		if err := errors.Join(
			removed("ValidatingAdmissionPolicyBinding/%s deleted", g.Binding.Name, bindingErr),
			removed("ValidatingAdmissionPolicy/%s deleted", g.Policy.Name, policyErr),
		); err != nil {
			return err
		}
	}
	return nil
}

func isHeld(nodePool *metav1.PartialObjectMetadata) bool {
	return slices.ContainsFunc(nodePool.OwnerReferences, isPool) || slices.ContainsFunc(nodePool.ManagedFields, isOurEntry)
}

// each changes the objects that need it, and starts again while another writer or the removed policy is in the way.
func (u uninstaller) each(
	ctx context.Context,
	resource schema.GroupVersionResource,
	step string,
	needs func(*metav1.PartialObjectMetadata) bool,
	change func(context.Context, metadata.Interface, *metav1.PartialObjectMetadata) error,
) error {
	err := await.Until(ctx, func(ctx context.Context) (bool, error) {
		list, err := u.metadata.Resource(resource).List(ctx, metav1.ListOptions{})
		if apierrors.IsNotFound(err) {
			return true, nil
		}
		for i := 0; err == nil && i < len(list.Items); i++ {
			object := &list.Items[i]
			if !needs(object) {
				continue
			}
			if !u.DryRun {
				err = change(ctx, u.metadata, object)
			}
			if err == nil {
				u.report(step, object.Name)
			}
		}
		if apierrors.IsConflict(err) || (apierrors.IsForbidden(err) && strings.Contains(err.Error(), "ValidatingAdmissionPolicy")) {
			return false, await.Again(err)
		}
		return true, err
	})
	if err != nil {
		return fmt.Errorf("uninstall from %s: %w", resource.Resource, err)
	}
	return nil
}
