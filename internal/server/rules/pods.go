package rules

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
)

func (c *checker) pod(pod *corev1.Pod) {
	for i, container := range pod.Spec.Containers {
		c.refuseIf(strings.TrimSpace(container.Image) != container.Image,
			spec.Child("containers").Index(i).Child("image"), container.Image, "must not have leading or trailing whitespace")
	}
}

func (c *checker) template(template *corev1.PodTemplateSpec, at *field.Path) {
	c.add(metavalidation.ValidateLabels(template.Labels, at.Child("labels"))...)
	c.add(apivalidation.ValidateAnnotations(template.Annotations, at.Child("annotations"))...)
	c.forbidIf(len(template.Spec.EphemeralContainers) > 0, at.Child("spec", "ephemeralContainers"), "ephemeral containers not allowed in pod template")
}

// containersOf yields each container with its path, the init containers last.
func containersOf(pod *corev1.PodSpec, at *field.Path) iter.Seq2[*corev1.Container, *field.Path] {
	return func(yield func(*corev1.Container, *field.Path) bool) {
		for i := range pod.Containers {
			if !yield(&pod.Containers[i], at.Child("containers").Index(i)) {
				return
			}
		}
		for i := range pod.InitContainers {
			if !yield(&pod.InitContainers[i], at.Child("initContainers").Index(i)) {
				return
			}
		}
	}
}

func (c *checker) mounts(pod *corev1.PodSpec, at *field.Path) {
	volumes := sets.New[string]()
	for _, volume := range pod.Volumes {
		volumes.Insert(volume.Name)
	}
	for container, at := range containersOf(pod, at) {
		for i, mount := range container.VolumeMounts {
			if !volumes.Has(mount.Name) {
				c.add(field.NotFound(at.Child("volumeMounts").Index(i).Child("name"), mount.Name))
			}
		}
	}
}

func (c *checker) podSpec(pod *corev1.PodSpec, at *field.Path) {
	c.mounts(pod, at)
	c.add(metavalidation.ValidateLabels(pod.NodeSelector, at.Child("nodeSelector"))...)
	c.refuseIf(pod.HostPID && ptr.Deref(pod.ShareProcessNamespace, false), at.Child("shareProcessNamespace"), true, "ShareProcessNamespace and HostPID cannot both be enabled")
	hasNameserver := pod.DNSConfig != nil && len(pod.DNSConfig.Nameservers) > 0
	c.requireIf(pod.DNSPolicy == corev1.DNSNone && !hasNameserver, at.Child("dnsConfig"), "must provide a nameserver when `dnsPolicy` is None")

	names, hostPorts := sets.New[string](), sets.New[string]()
	for container, at := range containersOf(pod, at) {
		once(c, names, container.Name, at.Child("name"))
		if isInit := len(names) > len(pod.Containers); isInit {
			hostPorts.Clear() // Init containers run one at a time.
		}
		if hooks := container.Lifecycle; hooks != nil && hooks.PreStop != nil && hooks.PreStop.Sleep != nil {
			c.refuseIf(hooks.PreStop.Sleep.Seconds > ptr.Deref(pod.TerminationGracePeriodSeconds, unbounded),
				at.Child("lifecycle", "preStop", "sleep"), hooks.PreStop.Sleep.Seconds, "must be less than terminationGracePeriodSeconds")
		}
		for i, port := range container.Ports {
			if port.HostPort == 0 {
				continue
			}
			at := at.Child("ports").Index(i).Child("hostPort")
			once(c, hostPorts, fmt.Sprintf("%s/%s/%d", port.Protocol, port.HostIP, port.HostPort), at)
			c.refuseIf(pod.HostNetwork && port.HostPort != port.ContainerPort, at, port.HostPort, "must match `containerPort` when `hostNetwork` is true")
		}
	}
	for i, container := range pod.InitContainers {
		isSidecar := ptr.Deref(container.RestartPolicy, "") == corev1.ContainerRestartPolicyAlways
		hasHooks := container.Lifecycle != nil || cmp.Or(container.LivenessProbe, container.ReadinessProbe, container.StartupProbe) != nil
		c.forbidIf(hasHooks && !isSidecar, at.Child("initContainers").Index(i), "probes and lifecycle may not be set for init containers without restartPolicy=Always")
	}

	spreads := sets.New[string]()
	for i, constraint := range pod.TopologySpreadConstraints {
		at := at.Child("topologySpreadConstraints").Index(i)
		once(c, spreads, fmt.Sprintf("{%s, %s}", constraint.TopologyKey, constraint.WhenUnsatisfiable), at)
		c.refuseIf(constraint.MinDomains != nil && constraint.WhenUnsatisfiable != corev1.DoNotSchedule,
			at.Child("minDomains"), constraint.MinDomains, "can only use minDomains if whenUnsatisfiable=DoNotSchedule")
	}
	for i, volume := range pod.Volumes {
		c.volume(&volume.VolumeSource, at.Child("volumes").Index(i))
	}
}

func (c *checker) volume(source *corev1.VolumeSource, at *field.Path) {
	c.requireIf(source.ConfigMap != nil && source.ConfigMap.Name == "", at.Child("configMap", "name"), "")
	if source.DownwardAPI != nil {
		c.downwardFiles(source.DownwardAPI.Items, at.Child("downwardAPI"))
	}
	if source.Projected == nil {
		return
	}
	paths := sets.New[string]()
	for i, projection := range source.Projected.Sources {
		at := at.Child("projected", "sources").Index(i)
		var items []corev1.KeyToPath
		if from := projection.ConfigMap; from != nil {
			c.requireIf(from.Name == "", at.Child("configMap", "name"), "")
			items = from.Items
		}
		if from := projection.Secret; from != nil {
			c.requireIf(from.Name == "", at.Child("secret", "name"), "")
			items = from.Items
		}
		for _, item := range items {
			once(c, paths, item.Path, at)
		}
		if projection.DownwardAPI != nil {
			c.downwardFiles(projection.DownwardAPI.Items, at.Child("downwardAPI"))
			for _, item := range projection.DownwardAPI.Items {
				once(c, paths, item.Path, at)
			}
		}
	}
}

func (c *checker) downwardFiles(files []corev1.DownwardAPIVolumeFile, at *field.Path) {
	for _, file := range files {
		c.requireIf((file.FieldRef == nil) == (file.ResourceFieldRef == nil), at, "exactly one of fieldRef and resourceFieldRef is required")
		c.requireIf(file.ResourceFieldRef != nil && file.ResourceFieldRef.ContainerName == "", at.Child("resourceFieldRef", "containerName"), "")
		if file.FieldRef != nil {
			c.refuseIf(!strings.HasPrefix(file.FieldRef.FieldPath, "metadata."), at.Child("fieldRef", "fieldPath"), file.FieldRef.FieldPath, "must be of the metadata")
		}
	}
}

func (c *checker) container(container *corev1.Container, at *field.Path) {
	reference := func(to corev1.LocalObjectReference, at *field.Path) {
		c.requireIf(to.Name == "", at.Child("name"), "")
		c.text(to.Name, at.Child("name"), validation.IsDNS1123Subdomain)
	}
	for i, variable := range container.Env {
		from, at := variable.ValueFrom, at.Child("env").Index(i).Child("valueFrom")
		if from == nil {
			continue
		}
		c.refuseIf(variable.Value != "", at, "", "may not be specified when `value` is not empty")
		if from.ConfigMapKeyRef != nil {
			reference(from.ConfigMapKeyRef.LocalObjectReference, at.Child("configMapKeyRef"))
		}
		if from.SecretKeyRef != nil {
			reference(from.SecretKeyRef.LocalObjectReference, at.Child("secretKeyRef"))
		}
	}
	for i, from := range container.EnvFrom {
		if from.ConfigMapRef != nil {
			reference(from.ConfigMapRef.LocalObjectReference, at.Child("envFrom").Index(i).Child("configMapRef"))
		}
		if from.SecretRef != nil {
			reference(from.SecretRef.LocalObjectReference, at.Child("envFrom").Index(i).Child("secretRef"))
		}
	}

	if probe := container.LivenessProbe; probe != nil {
		c.refuseIf(probe.SuccessThreshold != 1, at.Child("livenessProbe", "successThreshold"), probe.SuccessThreshold, "must be 1")
	}
	if probe := container.StartupProbe; probe != nil {
		c.refuseIf(probe.SuccessThreshold != 1, at.Child("startupProbe", "successThreshold"), probe.SuccessThreshold, "must be 1")
	}
	if probe := container.ReadinessProbe; probe != nil {
		c.forbidIf(probe.TerminationGracePeriodSeconds != nil, at.Child("readinessProbe", "terminationGracePeriodSeconds"), "must not be set for readinessProbes")
	}

	isPrivileged := container.SecurityContext != nil && ptr.Deref(container.SecurityContext.Privileged, false)
	for i, mount := range container.VolumeMounts {
		at := at.Child("volumeMounts").Index(i)
		c.refuseIf(mount.SubPath != "" && mount.SubPathExpr != "", at.Child("subPathExpr"), mount.SubPathExpr, "subPathExpr and subPath are mutually exclusive")
		c.forbidIf(!isPrivileged && ptr.Deref(mount.MountPropagation, "") == corev1.MountPropagationBidirectional,
			at.Child("mountPropagation"), "Bidirectional mount propagation is available only to privileged containers")
	}
}

var containerResource = matching(`^(cpu|memory|ephemeral-storage|hugepages-.+|[a-z0-9.-]+/[\w.-]+)$`, "must be a standard resource type or fully qualified")

func (c *checker) resources(resources *corev1.ResourceRequirements, at *field.Path) {
	amounts := func(list corev1.ResourceList, at *field.Path) {
		for _, name := range slices.Sorted(maps.Keys(list)) {
			amount, at := list[name], at.Key(string(name))
			c.text(string(name), at, containerResource)
			c.refuseIf(amount.Sign() < 0, at, amount.String(), apivalidation.IsNegativeErrorMsg)
			c.refuseIf(isExtended(name) && amount.MilliValue()%1000 != 0, at, amount.String(), "must be an integer")
		}
	}
	amounts(resources.Limits, at.Child("limits"))
	amounts(resources.Requests, at.Child("requests"))

	for _, name := range slices.Sorted(maps.Keys(resources.Requests)) {
		asked := resources.Requests[name]
		limit, isLimited := resources.Limits[name]
		if isExtended(name) || strings.HasPrefix(string(name), corev1.ResourceHugePagesPrefix) {
			c.refuseIf(!isLimited || !asked.Equal(limit), at.Child("requests"), asked.String(), fmt.Sprintf("must be equal to %s limit of %s", name, limit.String()))
			continue
		}
		c.refuseIf(isLimited && asked.Cmp(limit) > 0, at.Child("requests"), asked.String(), fmt.Sprintf("must be less than or equal to %s limit of %s", name, limit.String()))
	}
}

// isExtended is true of a device, which cannot be shared.
func isExtended(name corev1.ResourceName) bool {
	return strings.Contains(string(name), "/") && !strings.Contains(string(name), corev1.ResourceDefaultNamespacePrefix)
}

func (c *checker) securityContext(security *corev1.SecurityContext, at *field.Path) {
	c.refuseIf(ptr.Deref(security.Privileged, false) && !ptr.Deref(security.AllowPrivilegeEscalation, true),
		at, "", "cannot set `allowPrivilegeEscalation` to false and `privileged` to true")
}

func (c *checker) toleration(toleration *corev1.Toleration, at *field.Path) {
	exists := toleration.Operator == corev1.TolerationOpExists
	c.refuseIf(toleration.Key == "" && !exists, at.Child("operator"), toleration.Operator, "operator must be Exists when `key` is empty")
	c.refuseIf(toleration.Value != "" && exists, at.Child("operator"), toleration.Value, "value must be empty when `operator` is 'Exists'")
	c.refuseIf(toleration.TolerationSeconds != nil && toleration.Effect != corev1.TaintEffectNoExecute,
		at.Child("effect"), toleration.Effect, "effect must be 'NoExecute' when `tolerationSeconds` is set")
	c.text(toleration.Value, at.Child("operator"), content.IsLabelValue)
}

func (c *checker) nodeSelectorTerm(term *corev1.NodeSelectorTerm, at *field.Path) {
	for i, requirement := range term.MatchExpressions {
		operator, at := requirement.Operator, at.Child("matchExpressions").Index(i).Child("values")
		takesValues := operator != corev1.NodeSelectorOpExists && operator != corev1.NodeSelectorOpDoesNotExist
		c.pairs(len(requirement.Values) > 0, takesValues, at, "`operator` is 'In', 'NotIn', 'Gt' or 'Lt'")
		c.requireIf(len(requirement.Values) > 1 && (operator == corev1.NodeSelectorOpGt || operator == corev1.NodeSelectorOpLt), at, "must be a single value")
		for j, value := range requirement.Values {
			c.text(value, at.Index(j), content.IsLabelValue)
		}
	}
	for i, requirement := range term.MatchFields {
		at := at.Child("matchFields").Index(i)
		c.oneOf(requirement.Key, at.Child("key"), metav1.ObjectNameField)
		c.requireIf(len(requirement.Values) != 1, at.Child("values"), "must be only one value")
	}
}
