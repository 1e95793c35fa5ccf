package builtin

import (
	"cmp"
	"context"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/ironpool-dev/ironpool/internal/server/memstore"
	"github.com/ironpool-dev/ironpool/internal/server/rules"
)

func defaultService(service *corev1.Service) {
	s := &service.Spec
	or(&s.Type, corev1.ServiceTypeClusterIP)
	or(&s.SessionAffinity, corev1.ServiceAffinityNone)
	if s.SessionAffinity == corev1.ServiceAffinityClientIP {
		orNew(&s.SessionAffinityConfig, corev1.SessionAffinityConfig{})
		orNew(&s.SessionAffinityConfig.ClientIP, corev1.ClientIPConfig{})
		orNew(&s.SessionAffinityConfig.ClientIP.TimeoutSeconds, corev1.DefaultClientIPServiceAffinitySeconds)
	} else {
		s.SessionAffinityConfig = nil
	}
	for i := range s.Ports {
		port := &s.Ports[i]
		or(&port.Protocol, corev1.ProtocolTCP)
		if port.TargetPort == intstr.FromInt32(0) || port.TargetPort == intstr.FromString("") {
			port.TargetPort = intstr.FromInt32(port.Port)
		}
	}
	if rules.IsExposed(s) {
		or(&s.ExternalTrafficPolicy, corev1.ServiceExternalTrafficPolicyCluster)
	}
	if s.Type != corev1.ServiceTypeExternalName {
		orNew(&s.InternalTrafficPolicy, corev1.ServiceInternalTrafficPolicyCluster)
	}
	if s.Type != corev1.ServiceTypeLoadBalancer {
		return
	}
	orNew(&s.AllocateLoadBalancerNodePorts, true)
	for i := range service.Status.LoadBalancer.Ingress {
		if point := &service.Status.LoadBalancer.Ingress[i]; point.IP != "" {
			orNew(&point.IPMode, corev1.LoadBalancerIPModeVIP)
		}
	}
}

// carryOver keeps what the server has allocated and an update leaves out, and drops what a new type has no use for.
func carryOver(service, stored *corev1.Service) {
	s, old := &service.Spec, &stored.Spec
	if s.Type != corev1.ServiceTypeExternalName {
		or(&s.ClusterIP, old.ClusterIP)
		or(&s.IPFamilyPolicy, old.IPFamilyPolicy)
		if s.ClusterIP != old.ClusterIP && slices.Equal(s.ClusterIPs, old.ClusterIPs) {
			s.ClusterIPs = nil
		}
	} else if s.ClusterIP == old.ClusterIP || s.ClusterIP == "" {
		s.ClusterIP, s.ClusterIPs, s.IPFamilies, s.IPFamilyPolicy = "", nil, nil, nil
	}

	for i := range s.Ports {
		port := &s.Ports[i]
		for _, was := range old.Ports {
			isTaken := slices.Contains(nodePortsOf(s), was.NodePort)
			if rules.HasNodePorts(s) && was.Name == port.Name && !isTaken {
				or(&port.NodePort, was.NodePort)
			}
			if !rules.HasNodePorts(s) && was.NodePort == port.NodePort {
				port.NodePort = 0
			}
		}
	}
	if rules.HasHealthCheck(s) {
		or(&s.HealthCheckNodePort, old.HealthCheckNodePort)
	} else {
		dropIfSame(&s.HealthCheckNodePort, old.HealthCheckNodePort)
	}
	if !rules.IsExposed(s) {
		dropIfSame(&s.ExternalTrafficPolicy, old.ExternalTrafficPolicy)
	}
	if s.Type != corev1.ServiceTypeLoadBalancer {
		dropIfSame(&s.AllocateLoadBalancerNodePorts, old.AllocateLoadBalancerNodePorts)
		dropIfSame(&s.LoadBalancerClass, old.LoadBalancerClass)
		service.Status.LoadBalancer = corev1.LoadBalancerStatus{}
	}
}

// dropIfSame leaves a field that the update has changed, so that validation refuses it.
func dropIfSame[T any](field *T, old T) {
	if equality.Semantic.DeepEqual(*field, old) {
		*field = *new(T)
	}
}

// allocate gives a Service an address that no other has had, and the node ports that it needs.
func allocate(ctx context.Context, s *corev1.ServiceSpec) {
	if s.Type == corev1.ServiceTypeExternalName {
		s.InternalTrafficPolicy = nil
		return
	}
	if s.ClusterIP == "" && len(s.ClusterIPs) > 0 {
		s.ClusterIP = s.ClusterIPs[0]
	}
	if s.ClusterIP == "" {
		serial := memstore.From(ctx).Serial() + 1 // The first is the API server's.
		s.ClusterIP = netip.AddrFrom4([4]byte{10, byte(serial >> 16), byte(serial >> 8), byte(serial)}).String()
	}
	if len(s.ClusterIPs) == 0 {
		s.ClusterIPs = []string{s.ClusterIP}
	}
	if len(s.IPFamilies) == 0 {
		s.IPFamilies = []corev1.IPFamily{corev1.IPv4Protocol}
	}
	// A headless Service with no selector has only the endpoints that its user gives it, which may be of either family.
	if s.ClusterIP == corev1.ClusterIPNone && len(s.Selector) == 0 {
		orNew(&s.IPFamilyPolicy, corev1.IPFamilyPolicyRequireDualStack)
		if *s.IPFamilyPolicy != corev1.IPFamilyPolicySingleStack && slices.Equal(s.IPFamilies, []corev1.IPFamily{corev1.IPv4Protocol}) {
			s.IPFamilies = append(s.IPFamilies, corev1.IPv6Protocol)
		}
	}
	orNew(&s.IPFamilyPolicy, corev1.IPFamilyPolicySingleStack)
	if rules.HasNodePorts(s) {
		allocateNodePorts(ctx, s)
	}
}

func allocateNodePorts(ctx context.Context, s *corev1.ServiceSpec) {
	taken := sets.New(nodePortsOf(s)...)
	for _, other := range memstore.ReadAll[corev1.Service](memstore.From(ctx), corev1.Resource("services"), "") {
		taken.Insert(nodePortsOf(&other.Spec)...)
	}
	// It counts down, since users choose their own ports from the bottom of the range.
	next := func() int32 {
		const size = rules.LastNodePort - rules.FirstNodePort + 1
		for range size {
			if port := rules.LastNodePort - int32(memstore.From(ctx).Serial()%size); !taken.Has(port) {
				return port
			}
		}
		return -1 // The range is full, and validation refuses this.
	}
	// One port under two protocols has one node port.
	byPort := map[int32]int32{}
	for i := range s.Ports {
		port := &s.Ports[i]
		if port.NodePort == 0 && ptr.Deref(s.AllocateLoadBalancerNodePorts, true) {
			port.NodePort = cmp.Or(byPort[port.Port], next())
		}
		byPort[port.Port] = port.NodePort
	}
	if rules.HasHealthCheck(s) && s.HealthCheckNodePort == 0 {
		s.HealthCheckNodePort = next()
	}
}

func nodePortsOf(s *corev1.ServiceSpec) []int32 {
	ports := []int32{s.HealthCheckNodePort}
	for _, port := range s.Ports {
		ports = append(ports, port.NodePort)
	}
	return ports
}

// checkAllocations refuses a Service that asks for another's node port. old is nil for a create.
func checkAllocations(ctx context.Context, object, old runtime.Object) (errs field.ErrorList) {
	service, isService := object.(*corev1.Service)
	if !isService || !rules.HasNodePorts(&service.Spec) {
		return nil
	}
	for _, other := range memstore.ReadAll[corev1.Service](memstore.From(ctx), corev1.Resource("services"), "") {
		if other.Namespace == service.Namespace && other.Name == service.Name && old != nil {
			continue
		}
		for i, port := range service.Spec.Ports {
			if port.NodePort != 0 && slices.Contains(nodePortsOf(&other.Spec), port.NodePort) {
				errs = append(errs, field.Invalid(field.NewPath("spec", "ports").Index(i).Child("nodePort"), port.NodePort, "provided port is already allocated"))
			}
		}
	}
	return errs
}
