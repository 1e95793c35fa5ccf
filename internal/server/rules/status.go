package rules

import (
	"fmt"
	"reflect"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
)

// CheckStatus returns what is wrong with a write to an object's status.
func CheckStatus(object, stored runtime.Object) field.ErrorList {
	c := &checker{}
	switch o := object.(type) {
	case *appsv1.Deployment:
		c.counts(&o.Status)
		c.replicas(o.Status.Replicas, o.Status.UpdatedReplicas, o.Status.ReadyReplicas, o.Status.AvailableReplicas)
	case *appsv1.ReplicaSet:
		c.counts(&o.Status)
		c.replicas(o.Status.Replicas, 0, o.Status.ReadyReplicas, o.Status.AvailableReplicas)
	case *appsv1.StatefulSet:
		c.counts(&o.Status)
		c.replicas(o.Status.Replicas, o.Status.UpdatedReplicas, o.Status.ReadyReplicas, o.Status.AvailableReplicas)
		c.atMost("currentReplicas", o.Status.CurrentReplicas, "replicas", o.Status.Replicas)
	case *appsv1.DaemonSet:
		c.counts(&o.Status)
	case *policyv1.PodDisruptionBudget:
		counted := o.Status
		counted.ObservedGeneration = 0
		c.counts(&counted)
		c.add(metavalidation.ValidateConditions(o.Status.Conditions, status.Child("conditions"))...)
	case *batchv1.Job:
		c.counts(&o.Status)
		c.jobStatus(o, &stored.(*batchv1.Job).Status)
	case *corev1.Pod:
		for i, each := range o.Status.PodIPs {
			c.text(each.IP, status.Child("podIPs").Index(i), address)
		}
	case *certificatesv1.CertificateSigningRequest:
		c.certificateStatus(&o.Status, &stored.(*certificatesv1.CertificateSigningRequest).Status, false)
	case *corev1.PersistentVolumeClaim:
		c.refuseIf(o.Status.Capacity.Storage().Sign() < 0, status.Child("capacity").Key("storage"), o.Status.Capacity.Storage().String(), apivalidation.IsNegativeErrorMsg)
	case *corev1.Service:
		points := o.Status.LoadBalancer.Ingress
		c.forbidIf(len(points) > 0 && o.Spec.Type != corev1.ServiceTypeLoadBalancer, status.Child("loadBalancer", "ingress"), "may only be used when `spec.type` is 'LoadBalancer'")
		for i, point := range points {
			c.ingressPoint(i, point.IP, point.Hostname)
		}
	case *networkingv1.Ingress:
		for i, point := range o.Status.LoadBalancer.Ingress {
			c.ingressPoint(i, point.IP, point.Hostname)
		}
	}
	return c.errs
}

// counts refuses a negative number in any of a status's own fields.
func (c *checker) counts(pointer any) {
	structure := reflect.ValueOf(pointer).Elem()
	for _, m := range membersOf(structure.Type()) {
		if value := reflect.Indirect(structure.Field(m.index)); value.CanInt() {
			c.add(apivalidation.ValidateNonnegativeField(value.Int(), status.Child(m.name))...)
		}
	}
}

func (c *checker) atMost(name string, count int32, limitName string, limit int32) {
	c.refuseIf(count > limit, status.Child(name), count, "cannot be greater than status."+limitName)
}

func (c *checker) replicas(all, updated, ready, available int32) {
	c.atMost("updatedReplicas", updated, "replicas", all)
	c.atMost("readyReplicas", ready, "replicas", all)
	c.atMost("availableReplicas", available, "readyReplicas", ready)
}

func (c *checker) ingressPoint(i int, ip, hostname string) {
	at := status.Child("loadBalancer", "ingress").Index(i)
	c.text(ip, at.Child("ip"), address)
	c.text(hostname, at.Child("hostname"), validation.IsDNS1123Subdomain)
	c.refuseIf(address(hostname) == nil, at.Child("hostname"), hostname, "must be a DNS name, not an IP address")
}

func holds(job *batchv1.JobStatus, condition batchv1.JobConditionType) bool {
	return slices.ContainsFunc(job.Conditions, func(c batchv1.JobCondition) bool { return c.Type == condition && c.Status == corev1.ConditionTrue })
}

func (c *checker) jobStatus(job *batchv1.Job, old *batchv1.JobStatus) {
	now, conditions := &job.Status, status.Child("conditions")
	refuseIf := func(isWrong bool, at *field.Path, why string) { c.refuseIf(isWrong, at, field.OmitValueType{}, why) }
	isComplete, hasFailed := holds(now, batchv1.JobComplete), holds(now, batchv1.JobFailed)
	isFinished := isComplete || hasFailed

	refuseIf(isComplete && (hasFailed || holds(now, batchv1.JobFailureTarget)), conditions, "cannot set Complete=True and Failed=True or FailureTarget=True conditions")
	refuseIf(isComplete && !holds(now, batchv1.JobSuccessCriteriaMet), conditions, "cannot set Complete=True condition without the SuccessCriteriaMet=true condition")
	refuseIf(hasFailed && !holds(now, batchv1.JobFailureTarget), conditions, "cannot set Failed=True condition without the FailureTarget=true condition")
	for _, final := range []batchv1.JobConditionType{batchv1.JobComplete, batchv1.JobFailed, batchv1.JobFailureTarget, batchv1.JobSuccessCriteriaMet} {
		refuseIf(holds(old, final) && !holds(now, final), conditions, fmt.Sprintf("cannot disable the terminal %s=True condition", final))
	}

	started, completed := status.Child("startTime"), status.Child("completionTime")
	c.requireIf(isFinished && now.StartTime == nil, started, "startTime is required for finished job")
	c.requireIf(isComplete && now.CompletionTime == nil, completed, "completionTime is required for Complete jobs")
	refuseIf(!isComplete && now.CompletionTime != nil, completed, "cannot set completionTime when there is no Complete=True condition")
	refuseIf(now.CompletionTime.Before(now.StartTime), completed, "must be equal to or after `startTime`")
	refuseIf(old.CompletionTime != nil && !old.CompletionTime.Equal(now.CompletionTime), completed, apivalidation.FieldImmutableErrorMsg)
	mayStartAgain := ptr.Deref(job.Spec.Suspend, false) || holds(old, batchv1.JobSuspended)
	refuseIf(old.StartTime != nil && !old.StartTime.Equal(now.StartTime) && !mayStartAgain, started, "field is immutable for unsuspended job once set")

	refuseIf(isFinished && now.Active > 0, status.Child("active"), "active>0 is invalid for finished job")
	refuseIf(ptr.Deref(now.Ready, 0) > now.Active, status.Child("ready"), "cannot set more ready pods than active")
	refuseIf(now.Failed < old.Failed, status.Child("failed"), "cannot decrease the failed counter")
	refuseIf(now.Succeeded < old.Succeeded && !same(job.Spec.CompletionMode, new(batchv1.IndexedCompletion)), status.Child("succeeded"), "cannot decrease the succeeded counter")
}
