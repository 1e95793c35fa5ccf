package rules

import (
	"fmt"
	"net/netip"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
)

func (c *checker) service(service *corev1.Service) {
	s := &service.Spec
	isHeadless, isName, isBalancer := s.ClusterIP == corev1.ClusterIPNone, s.Type == corev1.ServiceTypeExternalName, s.Type == corev1.ServiceTypeLoadBalancer
	hasNodePorts := isBalancer || s.Type == corev1.ServiceTypeNodePort

	c.add(metavalidation.ValidateLabels(s.Selector, spec.Child("selector"))...)
	c.requireIf(len(s.Ports) == 0 && !isHeadless && !isName, spec.Child("ports"), "")
	c.servicePorts(s)

	addresses := spec.Child("clusterIPs")
	c.refuseIf(isHeadless && hasNodePorts, addresses.Index(0), s.ClusterIP, fmt.Sprintf("may not be set to 'None' for %s services", s.Type))
	c.refuseIf(len(s.ClusterIPs) > 0 && s.ClusterIPs[0] != s.ClusterIP, addresses, s.ClusterIPs, "first value must match `clusterIP`")
	if !isHeadless {
		c.text(s.ClusterIP, addresses.Index(0), address)
	}
	families := sets.New[corev1.IPFamily]()
	for i, family := range s.IPFamilies {
		once(c, families, family, spec.Child("ipFamilies").Index(i))
	}
	if isName {
		c.forbidIf(s.ClusterIP != "" || len(s.IPFamilies) > 0 || s.IPFamilyPolicy != nil, addresses, "may not be set for ExternalName services")
		c.requireIf(s.ExternalName == "", spec.Child("externalName"), "")
		c.text(strings.TrimSuffix(s.ExternalName, "."), spec.Child("externalName"), validation.IsDNS1123Subdomain)
	}

	const onlyBalancers = "may only be used when `type` is 'LoadBalancer'"
	c.forbidIf(!isBalancer && len(s.LoadBalancerSourceRanges) > 0, spec.Child("LoadBalancerSourceRanges"), onlyBalancers)
	c.forbidIf(!isBalancer && s.LoadBalancerClass != nil, spec.Child("loadBalancerClass"), onlyBalancers)
	c.forbidIf(!isBalancer && s.AllocateLoadBalancerNodePorts != nil, spec.Child("allocateLoadBalancerNodePorts"), onlyBalancers)
	c.refuseIf(s.ExternalTrafficPolicy != "" && !IsExposed(s), spec.Child("externalTrafficPolicy"), s.ExternalTrafficPolicy, "may only be set for externally-accessible services")
	c.refuseIf(s.HealthCheckNodePort != 0 && !HasHealthCheck(s), spec.Child("healthCheckNodePort"), s.HealthCheckNodePort,
		"may only be set when `type` is 'LoadBalancer' and `externalTrafficPolicy` is 'Local'")
}

// IsExposed says whether a Service can be reached from outside its cluster.
func IsExposed(s *corev1.ServiceSpec) bool {
	return HasNodePorts(s) || (s.Type == corev1.ServiceTypeClusterIP && len(s.ExternalIPs) > 0)
}

// HasNodePorts says whether a Service is of a type that listens on the nodes.
func HasNodePorts(s *corev1.ServiceSpec) bool {
	return s.Type == corev1.ServiceTypeNodePort || s.Type == corev1.ServiceTypeLoadBalancer
}

// HasHealthCheck says whether a Service needs a node port for its load balancer's checks.
func HasHealthCheck(s *corev1.ServiceSpec) bool {
	return s.Type == corev1.ServiceTypeLoadBalancer && s.ExternalTrafficPolicy == corev1.ServiceExternalTrafficPolicyLocal
}

func (c *checker) servicePorts(s *corev1.ServiceSpec) {
	ports, nodePorts := sets.New[string](), sets.New[string]()
	for i, port := range s.Ports {
		at := spec.Child("ports").Index(i)
		c.requireIf(port.Name == "" && len(s.Ports) > 1, at.Child("name"), "")
		once(c, ports, fmt.Sprintf("%d/%s", port.Port, port.Protocol), at)
		if port.NodePort != 0 {
			c.forbidIf(s.Type == corev1.ServiceTypeClusterIP, at.Child("nodePort"), "may not be used when `type` is 'ClusterIP'")
			once(c, nodePorts, fmt.Sprintf("%d/%s", port.NodePort, port.Protocol), at.Child("nodePort"))
		}
	}
}

func (c *checker) ingress(ingress *networkingv1.IngressSpec) {
	c.refuseIf(len(ingress.Rules) == 0 && ingress.DefaultBackend == nil, spec, "", "either `defaultBackend` or `rules` must be specified")
}

var oddSegment = refusing(`//|/\.\.?(/|$)|%2[fF]`, "must not contain '//', '/./', '/../' or '%2f'")

func (c *checker) ingressPath(route *networkingv1.HTTPIngressPath, at *field.Path) {
	isFree := ptr.Deref(route.PathType, "") == networkingv1.PathTypeImplementationSpecific
	c.refuseIf(!strings.HasPrefix(route.Path, "/") && (!isFree || route.Path != ""), at.Child("path"), route.Path, "must be an absolute path")
	if !isFree {
		c.text(route.Path, at.Child("path"), oddSegment)
	}
}

func (c *checker) peer(peer *networkingv1.NetworkPolicyPeer, at *field.Path) {
	hasSelector := peer.PodSelector != nil || peer.NamespaceSelector != nil
	c.requireIf(!hasSelector && peer.IPBlock == nil, at, "must specify a peer")
	if peer.IPBlock == nil {
		return
	}
	c.forbidIf(hasSelector, at, "may not specify both ipBlock and another peer")
	// The walk reports a network that is malformed.
	whole, wholeErr := netip.ParsePrefix(peer.IPBlock.CIDR)
	for i, text := range peer.IPBlock.Except {
		if part, err := netip.ParsePrefix(text); err == nil && wholeErr == nil {
			c.refuseIf(!whole.Contains(part.Addr()) || part.Bits() <= whole.Bits(), at.Child("ipBlock", "except").Index(i), text, "must be a strict subset of `cidr`")
		}
	}
}
