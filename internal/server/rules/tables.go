package rules

import (
	"math"
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
)

// Each table is keyed by a Go type and its field. A rule for a list or a pointer holds for what is in it.

// words splits a list of keys.
func words(text string) sets.Set[string] { return sets.New(strings.Fields(text)...) }

// byKey turns groups of keys that share a value into a table.
func byKey[T any](groups map[string]T) map[string]T {
	table := map[string]T{}
	for keys, value := range groups {
		for key := range words(keys) {
			table[key] = value
		}
	}
	return table
}

var (
	// The markers and the server disagree on these.
	notRequired = words("HTTPHeader.Value Sysctl.Value PodFailurePolicy.Rules LimitRangeSpec.Limits")

	moreRequired = words(`Container.Image ContainerPort.ContainerPort ServicePort.Port HTTPGetAction.Port TCPSocketAction.Port GRPCAction.Port
		ExecAction.Command SecretVolumeSource.SecretName PodDNSConfigOption.Name EphemeralVolumeSource.VolumeClaimTemplate
		PersistentVolumeClaimSpec.AccessModes PreferredSchedulingTerm.Weight WeightedPodAffinityTerm.Weight
		TopologySpreadConstraint.MaxSkew AggregationRule.ClusterRoleSelectors TopologySelectorTerm.MatchLabelExpressions
		MutatingWebhook.Name MutatingWebhook.SideEffects MutatingWebhook.AdmissionReviewVersions
		ValidatingWebhook.Name ValidatingWebhook.SideEffects ValidatingWebhook.AdmissionReviewVersions
		RuleWithOperations.Operations Rule.APIGroups Rule.APIVersions Rule.Resources ServiceReference.Name ServiceReference.Namespace
		MatchCondition.Name MatchCondition.Expression Variable.Name AuditAnnotation.Key ParamKind.APIVersion ParamKind.Kind ParamRef.ParameterNotFoundAction
		ValidatingAdmissionPolicyBindingSpec.PolicyName ValidatingAdmissionPolicyBindingSpec.ValidationActions
		CrossVersionObjectReference.Kind CrossVersionObjectReference.Name MetricSpec.Type MetricTarget.Type MetricIdentifier.Name
		ResourceMetricSource.Name ContainerResourceMetricSource.Name ContainerResourceMetricSource.Container
		HPAScalingRules.Policies HPAScalingPolicy.Type HPAScalingPolicy.Value HPAScalingPolicy.PeriodSeconds RuntimeClass.Handler`)

	// unwalked are checked in another place, or not by the server.
	unwalked = words("StatefulSetSpec.VolumeClaimTemplates PodSpec.EphemeralContainers")

	unions = words("VolumeSource ProbeHandler LifecycleHandler EnvVarSource EnvFromSource IngressBackend WebhookClientConfig")

	uniqueBy = byKey(map[string]string{
		"PodSpec.Volumes PodSpec.SchedulingGates PodSpec.ResourceClaims Container.Ports ServiceSpec.Ports PodSecurityContext.Sysctls": "Name",
		"MutatingWebhookConfiguration.Webhooks ValidatingWebhookConfiguration.Webhooks":                                               "Name",
		"TopologySelectorTerm.MatchLabelExpressions":                                                                                  "Key",
		"MutatingWebhook.MatchConditions ValidatingWebhook.MatchConditions ValidatingAdmissionPolicySpec.MatchConditions":             "Name",
		"ValidatingAdmissionPolicySpec.AuditAnnotations":                                                                              "Key",
		"LimitRangeSpec.Limits":   "Type",
		"Container.VolumeMounts":  "MountPath",
		"Container.VolumeDevices": "DevicePath",
		"Container.ResizePolicy":  "ResourceName",
	})

	// moreEnums have no marker, or one with values that the server takes only behind a feature gate.
	moreEnums = byKey(map[string][]string{
		"StatefulSetUpdateStrategy.Type": {"OnDelete", "RollingUpdate"},
		"StatefulSetPersistentVolumeClaimRetentionPolicy.WhenDeleted StatefulSetPersistentVolumeClaimRetentionPolicy.WhenScaled": {"Delete", "Retain"},
		"StorageClass.ReclaimPolicy":                    {"", "Delete", "Retain"},
		"ServiceSpec.IPFamilies":                        {"IPv4", "IPv6"},
		"Toleration.Operator":                           {"Equal", "Exists"},
		"HTTPIngressPath.PathType":                      {"Exact", "ImplementationSpecific", "Prefix"},
		"Container.RestartPolicy":                       {"Always", "Never", "OnFailure"},
		"ContainerResizePolicy.ResourceName":            {"cpu", "memory"},
		"ContainerResizePolicy.RestartPolicy":           {"NotRequired", "RestartContainer"},
		"PodOS.Name":                                    {"linux", "windows"},
		"ServiceSpec.TrafficDistribution":               {"PreferClose", "PreferSameNode", "PreferSameZone"},
		"PodFailurePolicyOnPodConditionsPattern.Status": {"False", "True", "Unknown"},
		"Subject.Kind":                                  {"Group", "ServiceAccount", "User"},
		"ObjectFieldSelector.APIVersion":                {"v1"},

		"MutatingWebhook.SideEffects ValidatingWebhook.SideEffects":                                                 {"None", "NoneOnDryRun"},
		"MutatingWebhook.FailurePolicy ValidatingWebhook.FailurePolicy ValidatingAdmissionPolicySpec.FailurePolicy": {"Fail", "Ignore"},
		"RuleWithOperations.Operations": {"*", "CONNECT", "CREATE", "DELETE", "UPDATE"},
		"MutatingWebhook.MatchPolicy ValidatingWebhook.MatchPolicy MatchResources.MatchPolicy": {"Equivalent", "Exact"},
		"MutatingWebhook.ReinvocationPolicy":                                                   {"IfNeeded", "Never"},
		"Rule.Scope":                                                                           {"*", "Cluster", "Namespaced"},
		"Validation.Reason":                                                                    {"Forbidden", "Invalid", "RequestEntityTooLarge", "Unauthorized"},
		"ParamRef.ParameterNotFoundAction":                                                     {"Allow", "Deny"},
		"ValidatingAdmissionPolicyBindingSpec.ValidationActions":                               {"Audit", "Deny", "Warn"},

		"MetricSpec.Type":              {"ContainerResource", "External", "Object", "Pods", "Resource"},
		"MetricTarget.Type":            {"AverageValue", "Utilization", "Value"},
		"HPAScalingRules.SelectPolicy": {"Disabled", "Max", "Min"},
		"HPAScalingPolicy.Type":        {"Percent", "Pods"},
	})
)

// span is the least and the most that a number may be.
type span struct{ least, most int64 }

const unbounded = math.MaxInt64

var spans = byKey(map[string]*span{
	`ContainerPort.ContainerPort ContainerPort.HostPort HTTPGetAction.Port TCPSocketAction.Port GRPCAction.Port ServicePort.Port
		ServicePort.TargetPort ServiceBackendPort.Number NetworkPolicyPort.Port NetworkPolicyPort.EndPort ServiceReference.Port`: {1, 65535},
	"ServicePort.NodePort ServiceSpec.HealthCheckNodePort": {FirstNodePort, LastNodePort},

	`Probe.InitialDelaySeconds Probe.TimeoutSeconds Probe.PeriodSeconds Probe.SuccessThreshold Probe.FailureThreshold SleepAction.Seconds
		DeploymentSpec.Replicas DeploymentSpec.MinReadySeconds DeploymentSpec.RevisionHistoryLimit ReplicaSetSpec.Replicas ReplicaSetSpec.MinReadySeconds
		StatefulSetSpec.Replicas StatefulSetSpec.MinReadySeconds StatefulSetOrdinals.Start RollingUpdateStatefulSetStrategy.Partition
		DaemonSetSpec.MinReadySeconds DaemonSetSpec.RevisionHistoryLimit
		RollingUpdateDeployment.MaxSurge RollingUpdateDeployment.MaxUnavailable RollingUpdateDaemonSet.MaxSurge RollingUpdateDaemonSet.MaxUnavailable
		JobSpec.Parallelism JobSpec.Completions JobSpec.ActiveDeadlineSeconds JobSpec.BackoffLimit JobSpec.TTLSecondsAfterFinished
		JobSpec.BackoffLimitPerIndex JobSpec.MaxFailedIndexes
		CronJobSpec.StartingDeadlineSeconds CronJobSpec.SuccessfulJobsHistoryLimit CronJobSpec.FailedJobsHistoryLimit
		PodDisruptionBudgetSpec.MinAvailable PodDisruptionBudgetSpec.MaxUnavailable`: {0, unbounded},

	`PodSpec.ActiveDeadlineSeconds Probe.TerminationGracePeriodSeconds TopologySpreadConstraint.MaxSkew TopologySpreadConstraint.MinDomains
		RollingUpdateStatefulSetStrategy.MaxUnavailable HPAScalingPolicy.Value MetricTarget.AverageUtilization
		HorizontalPodAutoscalerSpec.TargetCPUUtilizationPercentage`: {1, unbounded},

	"HPAScalingRules.StabilizationWindowSeconds": {0, 3600},
	"HPAScalingPolicy.PeriodSeconds":             {1, 1800},

	`SecurityContext.RunAsUser SecurityContext.RunAsGroup PodSecurityContext.RunAsUser PodSecurityContext.RunAsGroup
		PodSecurityContext.FSGroup PodSecurityContext.SupplementalGroups`: {0, math.MaxInt32},

	`KeyToPath.Mode DownwardAPIVolumeFile.Mode ConfigMapVolumeSource.DefaultMode SecretVolumeSource.DefaultMode
		DownwardAPIVolumeSource.DefaultMode ProjectedVolumeSource.DefaultMode`: {0, 0o777},

	"PreferredSchedulingTerm.Weight WeightedPodAffinityTerm.Weight":   {1, 100},
	"ServiceAccountTokenProjection.ExpirationSeconds":                 {600, 1 << 32},
	"ClientIPConfig.TimeoutSeconds":                                   {1, 86400},
	"MutatingWebhook.TimeoutSeconds ValidatingWebhook.TimeoutSeconds": {1, 30},
})

// The server's default range of node ports.
const (
	FirstNodePort = 30000
	LastNodePort  = 32767
)

var formats = byKey(map[string]format{
	`Container.Name Volume.Name PodSpec.Hostname PodSpec.Subdomain ServicePort.Name PodAffinityTerm.Namespaces PodResourceClaim.Name
		IngressServiceBackend.Name RuntimeClass.Handler ContainerResourceMetricSource.Container`: dnsLabel,
	`PodSpec.ServiceAccountName PodSpec.NodeName PodSpec.PriorityClassName PodSpec.RuntimeClassName HostAlias.Hostnames
		IngressSpec.IngressClassName IngressTLS.SecretName ValidatingAdmissionPolicyBindingSpec.PolicyName`: validation.IsDNS1123Subdomain,
	"PersistentVolumeClaimSpec.StorageClassName PersistentVolumeClaimSpec.VolumeAttributesClassName": orEmpty(validation.IsDNS1123Subdomain),

	`ContainerPort.Name HTTPGetAction.Port TCPSocketAction.Port ServicePort.TargetPort ServiceBackendPort.Name
		NetworkPolicyPort.Port`: validation.IsValidPortName,
	`Toleration.Key NodeSelectorRequirement.Key PodAffinityTerm.TopologyKey PodReadinessGate.ConditionType PodSchedulingGate.Name
		ServicePort.AppProtocol ServiceSpec.LoadBalancerClass TopologySelectorLabelRequirement.Key PodFailurePolicyOnPodConditionsPattern.Type
		MatchCondition.Name AuditAnnotation.Key`: content.IsLabelKey,
	"StorageClass.Provisioner": func(name string) []string { return content.IsLabelKey(strings.ToLower(name)) },

	"EnvVar.Name EnvFromSource.Prefix":               validation.IsRelaxedEnvVarName,
	"ConfigMapKeySelector.Key SecretKeySelector.Key": validation.IsConfigMapKey,
	"CSIVolumeSource.Driver":                         func(name string) []string { return validation.IsDNS1123Subdomain(strings.ToLower(name)) },
	"PodDNSConfig.Searches":                          matching(`^(\.|[a-z0-9_][a-z0-9_.-]*)$`, "must be a lowercase domain"),
	"HTTPHeader.Name":                                validation.IsHTTPHeaderName,
	"RoleRef.Name CrossVersionObjectReference.Kind CrossVersionObjectReference.Name MetricIdentifier.Name ParamRef.Name NamedRuleWithOperations.ResourceNames": content.IsPathSegmentName,
	"MutatingWebhook.Name ValidatingWebhook.Name":                                       matching(`^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?){2,}$`, "should be a domain with at least three segments separated by dots"),
	"MutatingWebhook.AdmissionReviewVersions ValidatingWebhook.AdmissionReviewVersions": validation.IsDNS1035Label,
	"ServiceReference.Path":              matching(`^(/[a-z0-9]([-.a-z0-9]*[a-z0-9])?)*/?$`, "must start with a '/', and each segment must be a lowercase RFC 1123 subdomain"),
	"Variable.Name":                      matching(`^[_a-zA-Z]\w*$`, "must be a valid CEL identifier"),
	"Validation.Message":                 matching(`^\s*\S[^\n]*\s*$`, "must be one line, and not blank"),
	"ParamKind.Kind":                     func(kind string) []string { return validation.IsDNS1035Label(strings.ToLower(kind)) },
	"ParamKind.APIVersion":               matching(`^([a-z0-9]([-.a-z0-9]*[a-z0-9])?/)?[a-z]([-a-z0-9]*[a-z0-9])?$`, "must be a group and a version"),
	"ContainerResourceMetricSource.Name": matching(`^(cpu|memory|ephemeral-storage|hugepages-.+|.+/.+)$`, "must be a container's resource"),

	"HostAlias.IP PodDNSConfig.Nameservers ServiceSpec.ExternalIPs":    address,
	"IPBlock.CIDR IPBlock.Except ServiceSpec.LoadBalancerSourceRanges": network,
	"IngressTLS.Hosts": wildcardName,
	"IngressRule.Host": hostName,

	"VolumeMount.SubPath VolumeMount.SubPathExpr KeyToPath.Path DownwardAPIVolumeFile.Path ServiceAccountTokenProjection.Path": relativePath,

	"RollingUpdateDeployment.MaxSurge": validation.IsValidPercent,
	`RollingUpdateDeployment.MaxUnavailable RollingUpdateDaemonSet.MaxSurge RollingUpdateDaemonSet.MaxUnavailable
		RollingUpdateStatefulSetStrategy.MaxUnavailable PodDisruptionBudgetSpec.MinAvailable PodDisruptionBudgetSpec.MaxUnavailable`: share,

	"HostPathVolumeSource.Path":      refusing(`(^|/)\.\.(/|$)`, "must not contain '..'"),
	"NFSVolumeSource.Path":           matching(`^/`, "must be an absolute path"),
	"Sysctl.Name":                    matching(`^([a-z0-9]([-_a-z0-9]*[a-z0-9])?[./])*[a-z0-9]([-_a-z0-9]*[a-z0-9])?$`, "must be the name of a sysctl"),
	"WebhookClientConfig.URL":        matching(`^https://[^/?#]+[^?#]*$`, "must be an https URL with no query"),
	"JobSpec.ManagedBy":              matching(`^[a-z0-9.-]+/\S+$`, "must be a domain-prefixed path"),
	"ResourceFieldSelector.Resource": matching(`^(limits|requests)\.(cpu|memory|ephemeral-storage|hugepages-.+)$`, "must be a container's limit or request"),
	"ObjectFieldSelector.FieldPath": matching(
		`^(metadata\.(name|namespace|uid|(labels|annotations)(\['[^']+'\])?)|spec\.(nodeName|serviceAccountName)|status\.(hostIP|podIP)s?)$`,
		"error converting fieldPath: field label not supported"),
})
