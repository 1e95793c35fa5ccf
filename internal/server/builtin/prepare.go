package builtin

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/utils/ptr"
)

// prepareCreate does what the server's strategy does to a new object.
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
	case *corev1.Pod:
		preparePod(o)
		mergeLabelKeys(o)
	case *corev1.Service:
		allocate(ctx, &o.Spec)
	case *corev1.PersistentVolume:
		o.Status.Phase = corev1.VolumePending
	case *corev1.PersistentVolumeClaim:
		o.Status.Phase = corev1.ClaimPending
		mirrorDataSource(&o.Spec)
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

// BeforeWebhooks folds a Secret's stringData early, since a real server does so as it decodes.
func BeforeWebhooks(write admission.Attributes) {
	if secret, isSecret := write.GetObject().(*corev1.Secret); isSecret {
		foldStringData(secret)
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
	case *certificatesv1.CertificateSigningRequest:
		o.Spec = old.(*certificatesv1.CertificateSigningRequest).Spec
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
