package controlplane

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ironpool-dev/ironpool/api/crds"
	osacv1alpha1 "github.com/ironpool-dev/ironpool/api/osac/v1alpha1"
	"github.com/ironpool-dev/ironpool/clientset/versioned"
)

const hubFinalizer = "osac.openshift.io/baremetalinstance"

// BecomeHub sets the plane up for examples/baremetal, and returns its record for the front cluster.
func (p *Plane) BecomeHub(ctx context.Context, name string) (record string, err error) {
	if err := crds.Install(ctx, p.Config, crds.BareMetalInstance()); err != nil {
		return "", err
	}
	if err := p.ApplyFile(ctx, "examples/baremetal/hub.yaml"); err != nil {
		return "", err
	}
	_, path, err := p.User("system:serviceaccount:hosts:ironpool-baremetal")
	if err != nil {
		return "", err
	}
	kubeconfig, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	return HubRecord(name, string(kubeconfig)), p.StartHubOperator()
}

// HubRecord is the manifest of a hub's record.
func HubRecord(name, kubeconfig string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: %s, namespace: ironpool, labels: {fulfillment.ironpool.dev/hub: "true"}},
		stringData: {namespace: hosts, kubeconfig: %q}}`, name, kubeconfig)
}

// StartHubOperator runs a stand-in for OSAC's operator. It has no hosts: it takes each instance one
// step further every tick, by whole-object updates as the real one does.
func (p *Plane) StartHubOperator() error {
	cs, err := versioned.NewForConfig(p.Config)
	if err != nil {
		return err
	}
	options := metav1.UpdateOptions{FieldManager: "hub-operator"}
	p.repeat(func(ctx context.Context) error {
		list, err := cs.OsacV1alpha1().BareMetalInstances("").List(ctx, metav1.ListOptions{})
		if err != nil {
			return err
		}
		var errs []error
		for _, before := range list.Items {
			instances, instance := cs.OsacV1alpha1().BareMetalInstances(before.Namespace), before.DeepCopy()
			advance(instance)
			if !equality.Semantic.DeepEqual(before.Status, instance.Status) {
				_, err = instances.UpdateStatus(ctx, instance, options)
			} else if !equality.Semantic.DeepEqual(&before, instance) {
				_, err = instances.Update(ctx, instance, options)
			}
			errs = append(errs, err)
		}
		return errors.Join(errs...)
	})
	return nil
}

// advance changes either the status or the rest.
func advance(instance *osacv1alpha1.BareMetalInstance) {
	spec, status := &instance.Spec, &instance.Status
	set := func(condition string, value metav1.ConditionStatus, reason string) {
		meta.SetStatusCondition(&status.Conditions, metav1.Condition{Type: condition, Status: value, Reason: reason})
	}
	version := fmt.Sprintf("%.8x", sha256.Sum256([]byte(spec.TemplateID+" "+spec.TemplateParameters)))
	power := meta.FindStatusCondition(status.Conditions, osacv1alpha1.ConditionPowerSynced)
	switch {
	case instance.DeletionTimestamp != nil && status.Phase != osacv1alpha1.PhaseDeleting:
		status.Phase = osacv1alpha1.PhaseDeleting
	case instance.DeletionTimestamp != nil:
		instance.Finalizers = slices.DeleteFunc(instance.Finalizers, func(f string) bool { return f == hubFinalizer })
	case spec.ExternalHostID == "":
		instance.Finalizers = append(instance.Finalizers, hubFinalizer)
		spec.ExternalHostID, spec.HostClass = "host-"+string(instance.UID)[:8], "simulated"
	case status.DesiredConfigVersion != version:
		status.Phase, status.DesiredConfigVersion = osacv1alpha1.PhaseProgressing, version
		set(osacv1alpha1.ConditionAllocated, metav1.ConditionTrue, osacv1alpha1.ReasonSucceeded)
		meta.RemoveStatusCondition(&status.Conditions, osacv1alpha1.ConditionPowerSynced)
	case status.Phase == osacv1alpha1.PhaseProgressing:
		status.Phase = osacv1alpha1.PhaseReady
		set(osacv1alpha1.ConditionProvisionTemplateComplete, metav1.ConditionTrue, osacv1alpha1.ReasonSucceeded)
	case spec.RunStrategy == "":
	case power != nil && power.Status == metav1.ConditionFalse:
		status.RunStrategy, status.RestartTrigger = spec.RunStrategy, spec.RestartTrigger
		reason := osacv1alpha1.ReasonPowerOn
		if spec.RunStrategy == osacv1alpha1.RunStrategyHalted {
			reason = osacv1alpha1.ReasonPowerOff
		}
		set(osacv1alpha1.ConditionPowerSynced, metav1.ConditionTrue, reason)
	case power == nil || status.RunStrategy != spec.RunStrategy || status.RestartTrigger != spec.RestartTrigger:
		set(osacv1alpha1.ConditionPowerSynced, metav1.ConditionFalse, osacv1alpha1.ReasonProgressing)
	}
}
