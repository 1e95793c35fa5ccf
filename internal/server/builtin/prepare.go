package builtin

import (
	"context"
	"net/netip"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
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
	case *corev1.Service:
		allocateAddress(ctx, o)
	case *corev1.PersistentVolume:
		o.Status.Phase = corev1.VolumePending
	case *corev1.PersistentVolumeClaim:
		o.Status.Phase = corev1.ClaimPending
	case *batchv1.Job:
		selectOwnPods(o)
	case *certificatesv1.CertificateSigningRequest:
		if user, known := request.UserFrom(ctx); known {
			o.Spec.Username, o.Spec.Groups = user.GetName(), user.GetGroups()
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
		if stored := old.(*corev1.Service).Spec; o.Spec.ClusterIP == "" && o.Spec.Type != corev1.ServiceTypeExternalName {
			o.Spec.ClusterIP = stored.ClusterIP
		}
		allocateAddress(ctx, o)
	}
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

// allocateAddress gives a Service an address that no other has had.
func allocateAddress(ctx context.Context, service *corev1.Service) {
	spec := &service.Spec
	if spec.Type == corev1.ServiceTypeExternalName {
		spec.ClusterIP, spec.ClusterIPs = "", nil
		return
	}
	if spec.ClusterIP == "" && len(spec.ClusterIPs) > 0 {
		spec.ClusterIP = spec.ClusterIPs[0]
	}
	if spec.ClusterIP == "" {
		serial := memstore.From(ctx).Serial() + 1 // the first is the API server's
		spec.ClusterIP = netip.AddrFrom4([4]byte{10, byte(serial >> 16), byte(serial >> 8), byte(serial)}).String()
	}
	if len(spec.ClusterIPs) == 0 {
		spec.ClusterIPs = []string{spec.ClusterIP}
	}
	if len(spec.IPFamilies) == 0 {
		spec.IPFamilies = []corev1.IPFamily{corev1.IPv4Protocol}
	}
	orNew(&spec.IPFamilyPolicy, corev1.IPFamilyPolicySingleStack)
}

func selectOwnPods(job *batchv1.Job) {
	if ptr.Deref(job.Spec.ManualSelector, false) {
		return
	}
	for key, value := range map[string]string{
		batchv1.ControllerUidLabel: string(job.UID), "controller-uid": string(job.UID), batchv1.JobNameLabel: job.Name, "job-name": job.Name,
	} {
		metav1.SetMetaDataLabel(&job.Spec.Template.ObjectMeta, key, value)
	}
	job.Spec.Selector = &metav1.LabelSelector{MatchLabels: map[string]string{batchv1.ControllerUidLabel: string(job.UID)}}
}
