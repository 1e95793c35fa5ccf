package controlplane

import (
	"context"
	"fmt"
	"strings"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/internal/server/ec2"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster/simulate"
)

// Region is the one that BootImages has images for.
const Region = "eu-west-1"

// InstallOpenShiftCRDs installs CRDs with no schema for the kinds of OpenShift's that the controller reads.
func (p *Plane) InstallOpenShiftCRDs(ctx context.Context) error {
	var definitions []string
	for kind, group := range map[string]string{
		"ClusterVersion":    "config.openshift.io",
		"Infrastructure":    "config.openshift.io",
		"MachineConfigPool": "machineconfiguration.openshift.io",
	} {
		definitions = append(definitions, fmt.Sprintf(`
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[1]s.%[2]s}
spec:
  group: %[2]s
  scope: Cluster
  names: {kind: %[3]s, plural: %[1]s}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]`,
			strings.ToLower(kind)+"s", group, kind))
	}
	return p.Apply(ctx, strings.Join(definitions, "\n---"))
}

// BecomeOpenShift gives the plane what a self-managed OpenShift 5.0.1 publishes for new machines.
// Its MachineConfigPool worker is on rhel-9, and worker-10 on rhel-10.
func (p *Plane) BecomeOpenShift(ctx context.Context) error {
	if err := p.InstallOpenShiftCRDs(ctx); err != nil {
		return err
	}
	if err := p.SetHistory(ctx, `{state: Completed, version: 5.0.1}`); err != nil {
		return err
	}
	return p.Apply(ctx, strings.Join([]string{
		`{apiVersion: v1, kind: Namespace, metadata: {name: openshift-machine-api}}`,
		`{apiVersion: v1, kind: Namespace, metadata: {name: openshift-machine-config-operator}}`,
		MachineConfigPool("worker", "rhel-9"), Stub("worker", simulate.IgnitionStub("worker")),
		MachineConfigPool("worker-10", "rhel-10"), Stub("worker-10", simulate.IgnitionStub("worker-10")),
		BootImages("openshift-machine-config-operator", "5.0.1", 1),
	}, "\n---\n"))
}

// SetHistory sets the entries of ClusterVersion's history, newest first.
func (p *Plane) SetHistory(ctx context.Context, entries string) error {
	return p.Apply(ctx,
		`{apiVersion: config.openshift.io/v1, kind: ClusterVersion, metadata: {name: version}, status: {history: [`+entries+`]}}`,
	)
}

// MachineConfigPool is the manifest of one on a stream, or with "" of one that names none.
func MachineConfigPool(name, stream string) string {
	spec := "{paused: false}"
	if stream != "" {
		spec = fmt.Sprintf("{osImageStream: {name: %s}}", stream)
	}
	return fmt.Sprintf(
		`{apiVersion: machineconfiguration.openshift.io/v1, kind: MachineConfigPool, metadata: {name: %s}, spec: %s}`,
		name,
		spec,
	)
}

// Stub is the manifest of a MachineConfigPool's user data.
func Stub(machineConfigPool, userData string) string {
	return fmt.Sprintf(
		`{apiVersion: v1, kind: Secret, metadata: {name: %s-user-data-managed, namespace: openshift-machine-api}, stringData: {userData: %q}}`,
		machineConfigPool,
		userData,
	)
}

// BootImages is the manifest of a release's boot images, which are one build of each stream.
func BootImages(namespace, release string, build int) string {
	architecture := func(stream, name string) string {
		return fmt.Sprintf(`{"images": {"aws": {"regions": {%q: {"image": %q}}}}}`, Region, simulate.AMI(stream, name, build))
	}
	var streams []string
	for _, stream := range []string{"rhel-9", "rhel-10"} {
		streams = append(streams, fmt.Sprintf(`%q: {"architectures": {"x86_64": %s, "aarch64": %s}}`,
			stream, architecture(stream, "amd64"), architecture(stream, "arm64")))
	}
	return fmt.Sprintf(
		`{apiVersion: v1, kind: ConfigMap, metadata: {name: coreos-bootimages, namespace: %s}, data: {releaseVersion: %q, streams: %q}}`,
		namespace,
		release,
		"{"+strings.Join(streams, ", ")+"}",
	)
}

// PlainClass is the manifest of an EC2NodeClass that boots one image.
func PlainClass(name, ami string) string { return class(name, ami, "{}") }

// BaseClass is the manifest of an EC2NodeClass to derive from. Launched as it is, it boots RHEL 9.
func BaseClass(name string) string {
	return class(name, simulate.AMI("rhel-9", "amd64", 0),
		fmt.Sprintf(`{%s: "rhel-9=worker,rhel-10=worker-10"}`, karpenterv1beta1.AnnotationMachineConfigPools))
}

func class(name, ami, annotations string) string {
	return fmt.Sprintf(`
apiVersion: karpenter.k8s.aws/v1
kind: EC2NodeClass
metadata: {name: %s, annotations: %s}
spec:
  amiFamily: Custom
  amiSelectorTerms: [{id: %s}]
  role: worker
  subnetSelectorTerms: [{id: subnet-1}]
  securityGroupSelectorTerms: [{id: sg-1}]`, name, annotations, ami)
}

// EC2Pool is StaticPool on an EC2NodeClass.
func EC2Pool(name, className string, replicas int64) *karpenterv1beta1.OpenshiftNodePool {
	pool := StaticPool(name, replicas)
	pool.Spec.Template.Spec.NodeClassRef = karpenterv1beta1.NodeClassReference{Group: ec2.Kind.Group, Kind: ec2.Kind.Kind, Name: className}
	return pool
}
