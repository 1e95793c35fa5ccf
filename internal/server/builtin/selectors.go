package builtin

import (
	"cmp"
	"fmt"
	"reflect"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
)

// selectableFields returns what a field selector may name beside the name and namespace.
func selectableFields(object runtime.Object) fields.Set {
	switch o := object.(type) {
	case *corev1.Pod:
		return fields.Set{
			"spec.nodeName":            o.Spec.NodeName,
			"spec.restartPolicy":       string(o.Spec.RestartPolicy),
			"spec.schedulerName":       o.Spec.SchedulerName,
			"spec.serviceAccountName":  o.Spec.ServiceAccountName,
			"spec.hostNetwork":         strconv.FormatBool(o.Spec.HostNetwork),
			"status.phase":             string(o.Status.Phase),
			"status.podIP":             o.Status.PodIP,
			"status.nominatedNodeName": o.Status.NominatedNodeName,
		}
	case *corev1.Event:
		set := referenceFields("involvedObject", o.InvolvedObject)
		set["reason"], set["type"], set["reportingComponent"] = o.Reason, o.Type, o.ReportingController
		set["source"] = cmp.Or(o.Source.Component, o.ReportingController)
		return set
	case *eventsv1.Event:
		set := referenceFields("regarding", o.Regarding)
		set["reason"], set["type"], set["reportingController"] = o.Reason, o.Type, o.ReportingController
		return set
	case *corev1.Node:
		return fields.Set{"spec.unschedulable": strconv.FormatBool(o.Spec.Unschedulable)}
	case *corev1.Namespace:
		return fields.Set{"status.phase": string(o.Status.Phase)}
	case *corev1.Secret:
		return fields.Set{"type": string(o.Type)}
	case *corev1.Service:
		return fields.Set{"spec.clusterIP": o.Spec.ClusterIP, "spec.type": string(o.Spec.Type)}
	case *corev1.ReplicationController:
		return fields.Set{"status.replicas": strconv.Itoa(int(o.Status.Replicas))}
	case *appsv1.ReplicaSet:
		return fields.Set{"status.replicas": strconv.Itoa(int(o.Status.Replicas))}
	case *batchv1.Job:
		return fields.Set{"status.successful": strconv.Itoa(int(o.Status.Succeeded))}
	case *certificatesv1.CertificateSigningRequest:
		return fields.Set{"spec.signerName": o.Spec.SignerName}
	}
	return fields.Set{}
}

func referenceFields(prefix string, to corev1.ObjectReference) fields.Set {
	return fields.Set{
		prefix + ".kind":            to.Kind,
		prefix + ".namespace":       to.Namespace,
		prefix + ".name":            to.Name,
		prefix + ".uid":             string(to.UID),
		prefix + ".apiVersion":      to.APIVersion,
		prefix + ".resourceVersion": to.ResourceVersion,
		prefix + ".fieldPath":       to.FieldPath,
	}
}

func (*Resource) attributes(object runtime.Object) (labels.Set, fields.Set, error) {
	metadata, set := object.(metav1.Object), selectableFields(object)
	set["metadata.name"], set["metadata.namespace"] = metadata.GetName(), metadata.GetNamespace()
	return metadata.GetLabels(), set, nil
}

// addFieldLabels makes the server refuse a selector on any other field.
func addFieldLabels(scheme *runtime.Scheme) {
	for kind, goType := range scheme.AllKnownTypes() {
		known := selectableFields(reflect.New(goType).Interface().(runtime.Object))
		if len(known) == 0 {
			continue
		}
		utilruntime.Must(scheme.AddFieldLabelConversionFunc(kind, func(label, value string) (string, string, error) {
			if !known.Has(label) && label != "metadata.name" && label != "metadata.namespace" {
				return "", "", fmt.Errorf("field label not supported: %s", label)
			}
			return label, value, nil
		}))
	}
}
