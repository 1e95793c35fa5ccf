package builtin

import (
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/api/validation/path"
)

// traits are the ways in which the server's strategies for two kinds differ, beside their own checks.
type traits struct {
	shortNames []string
	// inAll puts the kind into "kubectl get all".
	inAll bool
	// generation is counted for changes outside the metadata and the status.
	generation bool
	// conditional refuses an update that has no resourceVersion.
	conditional bool
	// createOnUpdate lets an update make a missing object.
	createOnUpdate bool
	// returnsDeleted answers a delete with the object, and not a Status.
	returnsDeleted bool
	// name is a DNS subdomain if unset.
	name apivalidation.ValidateNameFunc
}

func (r *Resource) traits() traits {
	short := func(names ...string) []string { return names }
	pathSegment := path.ValidatePathSegmentName //nolint:staticcheck // its successor has another signature
	switch r.Kind.Kind {
	case "ConfigMap":
		return traits{shortNames: short("cm")}
	case "ComponentStatus":
		return traits{shortNames: short("cs")}
	case "Endpoints":
		return traits{shortNames: short("ep"), createOnUpdate: true}
	case "Event":
		return traits{shortNames: short("ev"), createOnUpdate: true, name: pathSegment}
	case "LimitRange":
		return traits{shortNames: short("limits"), createOnUpdate: true}
	case "Namespace":
		return traits{shortNames: short("ns"), returnsDeleted: true, name: apivalidation.NameIsDNSLabel}
	case "Node":
		return traits{shortNames: short("no")}
	case "PersistentVolume":
		return traits{shortNames: short("pv"), returnsDeleted: true}
	case "PersistentVolumeClaim":
		return traits{shortNames: short("pvc"), returnsDeleted: true}
	case "Pod":
		return traits{shortNames: short("po"), inAll: true, generation: true, returnsDeleted: true}
	case "PodTemplate":
		return traits{generation: true, returnsDeleted: true}
	case "ReplicationController":
		return traits{shortNames: short("rc"), inAll: true, generation: true}
	case "ResourceQuota":
		return traits{shortNames: short("quota"), returnsDeleted: true}
	case "Service":
		return traits{shortNames: short("svc"), inAll: true, createOnUpdate: true, returnsDeleted: true, name: apivalidation.NameIsDNSLabel}
	case "ServiceAccount":
		return traits{shortNames: short("sa"), returnsDeleted: true}
	case "DaemonSet":
		return traits{shortNames: short("ds"), inAll: true, generation: true}
	case "Deployment":
		return traits{shortNames: short("deploy"), inAll: true, generation: true}
	case "ReplicaSet":
		return traits{shortNames: short("rs"), inAll: true, generation: true}
	case "StatefulSet":
		return traits{shortNames: short("sts"), inAll: true, generation: true, name: apivalidation.NameIsDNSLabel}
	case "CronJob":
		return traits{shortNames: short("cj"), inAll: true, generation: true}
	case "Job":
		return traits{inAll: true, generation: true}
	case "HorizontalPodAutoscaler":
		return traits{shortNames: short("hpa"), inAll: true, generation: true}
	case "CertificateSigningRequest":
		return traits{shortNames: short("csr"), name: pathSegment}
	case "Lease", "RuntimeClass":
		return traits{conditional: true, createOnUpdate: true}
	case "Ingress":
		return traits{shortNames: short("ing"), generation: true}
	case "NetworkPolicy":
		return traits{shortNames: short("netpol"), generation: true}
	case "PodDisruptionBudget":
		return traits{shortNames: short("pdb"), generation: true, conditional: true}
	case "PriorityClass":
		return traits{shortNames: short("pc"), generation: true}
	case "StorageClass":
		return traits{shortNames: short("sc"), returnsDeleted: true}
	case "Role", "RoleBinding", "ClusterRole", "ClusterRoleBinding":
		return traits{createOnUpdate: true, name: pathSegment}
	case "IPAddress", "ClusterTrustBundle":
		return traits{name: pathSegment}
	case "CSIDriver", "CSINode", "VolumeAttachment":
		return traits{conditional: true, returnsDeleted: true}
	case "EndpointSlice", "IngressClass", "FlowSchema", "PriorityLevelConfiguration", "DeviceClass", "ResourceSlice":
		return traits{generation: true}
	case "CustomResourceDefinition":
		return traits{shortNames: short("crd", "crds")}
	}
	if r.Kind.Group == "admissionregistration.k8s.io" {
		return traits{generation: true, conditional: true}
	}
	return traits{}
}
