package builtin

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/utils/ptr"

	"github.com/ironpool-dev/ironpool/internal/server/memstore"
)

// prepareCreate does what the server's strategy and its default admission plugins do to a new object.
func prepareCreate(ctx context.Context, object runtime.Object) {
	switch o := object.(type) {
	case *corev1.Namespace:
		o.Status.Phase = corev1.NamespaceActive
		if !slices.Contains(o.Spec.Finalizers, corev1.FinalizerKubernetes) {
			o.Spec.Finalizers = append(o.Spec.Finalizers, corev1.FinalizerKubernetes)
		}
		metav1.SetMetaDataLabel(&o.ObjectMeta, corev1.LabelMetadataName, o.Name)
	case *corev1.Secret:
		foldStringData(o)
	case *corev1.Node:
		notReady := corev1.Taint{Key: corev1.TaintNodeNotReady, Effect: corev1.TaintEffectNoSchedule}
		if !slices.ContainsFunc(o.Spec.Taints, func(taint corev1.Taint) bool { return taint.MatchTaint(&notReady) }) {
			o.Spec.Taints = append(o.Spec.Taints, notReady)
		}
	case *corev1.Pod:
		preparePod(ctx, o)
		mergeLabelKeys(o)
	case *corev1.Service:
		allocate(ctx, &o.Spec)
	case *corev1.PersistentVolume:
		o.Status.Phase = corev1.VolumePending
	case *corev1.PersistentVolumeClaim:
		prepareClaim(ctx, o)
	case *networkingv1.Ingress:
		if o.Annotations["kubernetes.io/ingress.class"] == "" {
			or(&o.Spec.IngressClassName, defaultClass[networkingv1.IngressClass](ctx, networkingv1.Resource("ingressclasses"), networkingv1.AnnotationIsDefaultIngressClass))
		}
	case *appsv1.DaemonSet:
		metav1.SetMetaDataAnnotation(&o.ObjectMeta, appsv1.DeprecatedTemplateGeneration, cmp.Or(o.Annotations[appsv1.DeprecatedTemplateGeneration], "1"))
	case *batchv1.Job:
		selectOwnPods(o)
	case *certificatesv1.CertificateSigningRequest:
		if user, known := request.UserFrom(ctx); known {
			o.Spec.Username, o.Spec.Groups = user.GetName(), user.GetGroups()
		}
	}
}

// BeforeWebhooks makes those changes early that a real server has made before it calls a mutating webhook.
func BeforeWebhooks(ctx context.Context, write admission.Attributes) {
	switch o := write.GetObject().(type) {
	case *corev1.Secret:
		foldStringData(o)
	case *corev1.Pod:
		if write.GetOperation() == admission.Create {
			preparePod(ctx, o)
		}
	case *corev1.PersistentVolumeClaim, *networkingv1.Ingress:
		if write.GetOperation() == admission.Create {
			prepareCreate(ctx, o)
		}
	}
}

func prepareUpdate(ctx context.Context, object, old runtime.Object) {
	switch o := object.(type) {
	case *corev1.Namespace:
		o.Spec = old.(*corev1.Namespace).Spec
	case *corev1.Secret:
		foldStringData(o)
	case *corev1.Service:
		carryOver(o, old.(*corev1.Service))
		allocate(ctx, &o.Spec)
	case *appsv1.DaemonSet:
		countTemplates(o, old.(*appsv1.DaemonSet))
	case *corev1.Pod:
		tolerateOutages(o)
	case *corev1.PersistentVolumeClaim:
		mirrorDataSource(&o.Spec)
	}
}

// countTemplates keeps the annotation in which the server counts a DaemonSet's templates, whatever an update says.
func countTemplates(set, old *appsv1.DaemonSet) {
	count, _ := strconv.Atoi(old.Annotations[appsv1.DeprecatedTemplateGeneration]) // Text that is no number counts as 0.
	if !equality.Semantic.DeepEqual(set.Spec.Template, old.Spec.Template) {
		count++
	}
	metav1.SetMetaDataAnnotation(&set.ObjectMeta, appsv1.DeprecatedTemplateGeneration, strconv.Itoa(count))
}

func foldStringData(secret *corev1.Secret) {
	for key, value := range secret.StringData {
		if secret.Data == nil {
			secret.Data = map[string][]byte{}
		}
		secret.Data[key] = []byte(value)
	}
	secret.StringData = nil
}

// ClaimProtection keeps a deleted claim while a pod uses it.
const ClaimProtection = "kubernetes.io/pvc-protection"

func prepareClaim(ctx context.Context, claim *corev1.PersistentVolumeClaim) {
	claim.Status.Phase = corev1.ClaimPending
	if !slices.Contains(claim.Finalizers, ClaimProtection) {
		claim.Finalizers = append(claim.Finalizers, ClaimProtection)
	}
	or(&claim.Spec.StorageClassName, defaultClass[storagev1.StorageClass](ctx, storagev1.Resource("storageclasses"), "storageclass.kubernetes.io/is-default-class"))
	mirrorDataSource(&claim.Spec)
}

// mirrorDataSource fills in whichever of the two fields for a claim's source is missing.
func mirrorDataSource(claim *corev1.PersistentVolumeClaimSpec) {
	// Alone, the older field may name only a claim or a snapshot. The server drops anything else.
	if source := claim.DataSource; source != nil && claim.DataSourceRef == nil && source.Kind != "PersistentVolumeClaim" && source.Kind != "VolumeSnapshot" {
		claim.DataSource = nil
	}
	if source := claim.DataSource; source != nil {
		orNew(&claim.DataSourceRef, corev1.TypedObjectReference{APIGroup: source.APIGroup, Kind: source.Kind, Name: source.Name})
	}
	if source := claim.DataSourceRef; source != nil && source.Namespace == nil {
		orNew(&claim.DataSource, corev1.TypedLocalObjectReference{APIGroup: source.APIGroup, Kind: source.Kind, Name: source.Name})
	}
}

// defaultClass returns the name of the newest class that is annotated as the default, or nil.
func defaultClass[T any](ctx context.Context, resource schema.GroupResource, annotation string) (name *string) {
	var newest time.Time
	for _, stored := range allOf[T](ctx, resource) {
		class := any(stored).(metav1.Object)
		if created := class.GetCreationTimestamp().Time; class.GetAnnotations()[annotation] == "true" && (name == nil || created.After(newest)) {
			name, newest = new(class.GetName()), created
		}
	}
	return name
}

// allOf returns the stored objects of a kind.
func allOf[T any](ctx context.Context, resource schema.GroupResource) (all []*T) {
	for _, record := range memstore.From(ctx).All(resource) {
		object := new(T)
		utilruntime.Must(any(object).(protobuf).Unmarshal(record.Data)) // It was encoded from this type.
		all = append(all, object)
	}
	return all
}

func selectOwnPods(job *batchv1.Job) {
	if ptr.Deref(job.Spec.ManualSelector, false) {
		return
	}
	for key, value := range map[string]string{
		batchv1.ControllerUidLabel: string(job.UID), "controller-uid": string(job.UID), batchv1.JobNameLabel: job.Name, "job-name": job.Name,
	} {
		metav1.SetMetaDataLabel(&job.Spec.Template.ObjectMeta, key, cmp.Or(job.Spec.Template.Labels[key], value))
	}
	orNew(&job.Spec.Selector, metav1.LabelSelector{})
	if _, isGiven := job.Spec.Selector.MatchLabels[batchv1.ControllerUidLabel]; !isGiven {
		metav1.AddLabelToSelector(job.Spec.Selector, batchv1.ControllerUidLabel, string(job.UID))
	}
	defaultJob(job) // A Job with no labels gets these too.
}
