package controlplane

import (
	"context"
	"fmt"
	"os"

	"github.com/ironpool-dev/ironpool/api/crds"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster/simulate"
)

// BecomeHub sets the plane up for examples/baremetal, and returns its record for the front cluster.
// It keeps a CRD of BareMetalInstance that is already there.
func (p *Plane) BecomeHub(ctx context.Context, name string) (record string, err error) {
	if err := crds.Install(ctx, p.Config, crds.BareMetalInstance()); err != nil {
		return "", err
	}
	if err := p.ApplyFile(ctx, "examples/baremetal/hub.yaml"); err != nil {
		return "", err
	}
	_, path, err := p.User("system:serviceaccount:hosts:ironpool-baremetal")
	if err != nil {
		return "", err
	}
	kubeconfig, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	return HubRecord(name, string(kubeconfig)), nil
}

// HubRecord is the manifest of a hub's record.
func HubRecord(name, kubeconfig string) string {
	return fmt.Sprintf(
		`{apiVersion: v1, kind: Secret, metadata: {name: %s, namespace: ironpool, labels: {fulfillment.ironpool.dev/hub: "true"}},
		stringData: {namespace: hosts, kubeconfig: %q}}`,
		name,
		kubeconfig,
	)
}

// StartHubOperator runs the stand-in for OSAC's operator.
func (p *Plane) StartHubOperator(options simulate.HubOptions) (*simulate.Hub, error) {
	hub, err := simulate.NewHub(p.Config, options)
	if err == nil {
		p.Go(hub.Run)
	}
	return hub, err
}
