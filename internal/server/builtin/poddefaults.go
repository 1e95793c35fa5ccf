package builtin

import (
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	resourcehelper "k8s.io/component-helpers/resource"
)

// defaultPod has what a Pod gets and a template does not.
func defaultPod(pod *corev1.Pod) {
	defaultPodSpec(&pod.Spec)
	orNew(&pod.Spec.EnableServiceLinks, corev1.DefaultEnableServiceLinks)
	if *pod.Spec.TerminationGracePeriodSeconds < 0 {
		pod.Spec.TerminationGracePeriodSeconds = new(int64(1))
	}
	eachContainer(&pod.Spec, func(container *corev1.Container) {
		requestLimits(&container.Resources, nil)
		for i := range container.Ports {
			if pod.Spec.HostNetwork {
				or(&container.Ports[i].HostPort, container.Ports[i].ContainerPort)
			}
		}
	})
	if whole := pod.Spec.Resources; whole != nil {
		requestLimits(whole, resourcehelper.AggregateContainerRequests(pod, resourcehelper.PodResourcesOptions{}))
	}

	status := &pod.Status
	if len(status.PodIPs) > 0 {
		or(&status.PodIP, status.PodIPs[0].IP)
	}
	if status.PodIP != "" && (len(status.PodIPs) == 0 || status.PodIPs[0].IP != status.PodIP) {
		status.PodIPs = []corev1.PodIP{{IP: status.PodIP}}
	}
}

// requestLimits asks for each resource that has only a limit: for as much as needed says, or else for the limit.
func requestLimits(resources *corev1.ResourceRequirements, needed corev1.ResourceList) {
	for name, amount := range resources.Limits {
		if resources.Requests == nil {
			resources.Requests = corev1.ResourceList{}
		}
		if need, isKnown := needed[name]; isKnown {
			amount = need
		}
		if _, isRequested := resources.Requests[name]; !isRequested {
			resources.Requests[name] = amount.DeepCopy()
		}
	}
}

func eachContainer(spec *corev1.PodSpec, visit func(*corev1.Container)) {
	for _, containers := range [][]corev1.Container{spec.InitContainers, spec.Containers} {
		for i := range containers {
			visit(&containers[i])
		}
	}
}

func defaultPodSpec(spec *corev1.PodSpec) {
	or(&spec.ServiceAccountName, spec.DeprecatedServiceAccount)
	spec.DeprecatedServiceAccount = spec.ServiceAccountName
	or(&spec.RestartPolicy, corev1.RestartPolicyAlways)
	or(&spec.DNSPolicy, corev1.DNSClusterFirst)
	or(&spec.SchedulerName, corev1.DefaultSchedulerName)
	orNew(&spec.TerminationGracePeriodSeconds, corev1.DefaultTerminationGracePeriodSeconds)
	orNew(&spec.SecurityContext, corev1.PodSecurityContext{})
	roundUp(spec.Overhead)
	eachContainer(spec, defaultContainer)
	for i := range spec.EphemeralContainers {
		defaultContainer((*corev1.Container)(&spec.EphemeralContainers[i].EphemeralContainerCommon))
	}
	for i := range spec.Volumes {
		defaultVolume(&spec.Volumes[i].VolumeSource)
		defaultDisk(&spec.Volumes[i].VolumeSource)
	}
}

var wellFormedImage = regexp.MustCompile(`^([a-zA-Z0-9][\w.:-]*/)*[a-z0-9][a-z0-9._-]*(:[\w.-]+)?$`)

func pullPolicyOf(image string) corev1.PullPolicy {
	name, _, hasDigest := strings.Cut(image, "@")
	_, tag, _ := strings.Cut(name[strings.LastIndex(name, "/")+1:], ":")
	if wellFormedImage.MatchString(name) && (tag == "latest" || (tag == "" && !hasDigest)) {
		return corev1.PullAlways
	}
	return corev1.PullIfNotPresent
}

func defaultContainer(container *corev1.Container) {
	or(&container.TerminationMessagePath, corev1.TerminationMessagePathDefault)
	or(&container.TerminationMessagePolicy, corev1.TerminationMessageReadFile)
	or(&container.ImagePullPolicy, pullPolicyOf(container.Image))
	roundUp(container.Resources.Limits, container.Resources.Requests)
	for i := range container.Ports {
		or(&container.Ports[i].Protocol, corev1.ProtocolTCP)
	}
	for _, variable := range container.Env {
		if from := variable.ValueFrom; from != nil {
			defaultFieldRef(from.FieldRef)
			if from.FileKeyRef != nil {
				orNew(&from.FileKeyRef.Optional, false)
			}
		}
	}
	for _, probe := range []*corev1.Probe{container.LivenessProbe, container.ReadinessProbe, container.StartupProbe} {
		if probe == nil {
			continue
		}
		or(&probe.TimeoutSeconds, 1)
		or(&probe.PeriodSeconds, 10)
		or(&probe.SuccessThreshold, 1)
		or(&probe.FailureThreshold, 3)
		defaultGet(probe.HTTPGet)
		if probe.GRPC != nil {
			orNew(&probe.GRPC.Service, "")
		}
	}
	if hooks := container.Lifecycle; hooks != nil {
		for _, hook := range []*corev1.LifecycleHandler{hooks.PostStart, hooks.PreStop} {
			if hook != nil {
				defaultGet(hook.HTTPGet)
			}
		}
	}
}

func defaultGet(get *corev1.HTTPGetAction) {
	if get != nil {
		or(&get.Path, "/")
		or(&get.Scheme, corev1.URISchemeHTTP)
	}
}

func defaultFieldRef(reference *corev1.ObjectFieldSelector) {
	if reference != nil {
		or(&reference.APIVersion, "v1")
	}
}

func defaultVolume(source *corev1.VolumeSource) {
	const readable = 0o644
	var files []corev1.DownwardAPIVolumeFile
	switch {
	case *source == corev1.VolumeSource{}:
		source.EmptyDir = &corev1.EmptyDirVolumeSource{}
	case source.ConfigMap != nil:
		orNew(&source.ConfigMap.DefaultMode, readable)
	case source.Secret != nil:
		orNew(&source.Secret.DefaultMode, readable)
	case source.HostPath != nil:
		orNew(&source.HostPath.Type, corev1.HostPathUnset)
	case source.Image != nil:
		or(&source.Image.PullPolicy, pullPolicyOf(source.Image.Reference))
	case source.Ephemeral != nil && source.Ephemeral.VolumeClaimTemplate != nil:
		defaultClaimSpec(&source.Ephemeral.VolumeClaimTemplate.Spec)
	case source.DownwardAPI != nil:
		orNew(&source.DownwardAPI.DefaultMode, readable)
		files = source.DownwardAPI.Items
	case source.Projected != nil:
		orNew(&source.Projected.DefaultMode, readable)
		for _, projection := range source.Projected.Sources {
			if projection.ServiceAccountToken != nil {
				orNew(&projection.ServiceAccountToken.ExpirationSeconds, 3600)
			}
			if projection.DownwardAPI != nil {
				files = append(files, projection.DownwardAPI.Items...)
			}
		}
	}
	for _, file := range files {
		defaultFieldRef(file.FieldRef)
	}
}

// defaultDisk is for the kinds of volume from before CSI.
func defaultDisk(source *corev1.VolumeSource) {
	switch {
	case source.ISCSI != nil:
		or(&source.ISCSI.ISCSIInterface, "default")
	case source.RBD != nil:
		or(&source.RBD.RBDPool, "rbd")
		or(&source.RBD.RadosUser, "admin")
		or(&source.RBD.Keyring, "/etc/ceph/keyring")
	case source.ScaleIO != nil:
		or(&source.ScaleIO.StorageMode, "ThinProvisioned")
		or(&source.ScaleIO.FSType, "xfs")
	case source.AzureDisk != nil:
		orNew(&source.AzureDisk.CachingMode, corev1.AzureDataDiskCachingReadWrite)
		orNew(&source.AzureDisk.Kind, corev1.AzureSharedBlobDisk)
		orNew(&source.AzureDisk.FSType, "ext4")
		orNew(&source.AzureDisk.ReadOnly, false)
	}
}

// mergeLabelKeys adds a new pod's own labels to the selectors that name their keys.
func mergeLabelKeys(pod *corev1.Pod) {
	merge := func(selector *metav1.LabelSelector, keys []string, operator metav1.LabelSelectorOperator) {
		for _, key := range keys {
			if value, has := pod.Labels[key]; has && selector != nil {
				selector.MatchExpressions = append(selector.MatchExpressions, metav1.LabelSelectorRequirement{Key: key, Operator: operator, Values: []string{value}})
			}
		}
	}
	for _, constraint := range pod.Spec.TopologySpreadConstraints {
		merge(constraint.LabelSelector, constraint.MatchLabelKeys, metav1.LabelSelectorOpIn)
	}
	if pod.Spec.Affinity == nil {
		return
	}
	for _, affinity := range []*corev1.PodAffinity{pod.Spec.Affinity.PodAffinity, (*corev1.PodAffinity)(pod.Spec.Affinity.PodAntiAffinity)} {
		if affinity == nil {
			continue
		}
		terms := slices.Clone(affinity.RequiredDuringSchedulingIgnoredDuringExecution)
		for _, preferred := range affinity.PreferredDuringSchedulingIgnoredDuringExecution {
			terms = append(terms, preferred.PodAffinityTerm)
		}
		for _, term := range terms {
			merge(term.LabelSelector, term.MatchLabelKeys, metav1.LabelSelectorOpIn)
			merge(term.LabelSelector, term.MismatchLabelKeys, metav1.LabelSelectorOpNotIn)
		}
	}
}
