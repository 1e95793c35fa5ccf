// Package scenarios has what the controllers' tests on the fake cluster share.
package scenarios

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster/shake"
	"github.com/ironpool-dev/ironpool/pkg/manifest"
	"github.com/ironpool-dev/ironpool/pkg/ssa"
)

// Apply applies each object of a manifest.
func Apply(ctx context.Context, config *rest.Config, text string) error {
	documents, err := manifest.Read("manifest", strings.NewReader(text))
	if err != nil {
		return err
	}
	applier, err := ssa.NewForConfig(config)
	if err != nil {
		return err
	}
	for _, document := range documents {
		if _, err := applier.ApplyObject(ctx, document.Object, metav1.ApplyOptions{FieldManager: "test", Force: true}); err != nil {
			return err
		}
	}
	return nil
}

// RightsOf plays a scenario undisturbed, and returns the rights that its controller was denied and those that it never used.
func RightsOf(t *testing.T, scenario shake.Scenario) (denied, unused []string) {
	synctest.Test(t, func(t *testing.T) {
		cluster := fakecluster.Start(t, scenario.Cluster)
		if scenario.Setup != nil {
			require.NoError(t, scenario.Setup(t.Context(), cluster.Config()))
		}
		for _, standIn := range scenario.Beside {
			testenv.Background(t, func(ctx context.Context) error { return standIn(ctx, cluster.Config()) })
		}
		testenv.Background(t, func(ctx context.Context) error { return scenario.Controller(ctx, cluster.ConfigFor(scenario.User)) })
		for _, step := range scenario.Steps {
			require.NoError(t, step(t.Context(), cluster.Config()))
			time.Sleep(time.Minute)
		}
		for _, right := range cluster.DeniedRights() {
			denied = append(denied, right.String())
		}
		for _, right := range cluster.UnusedRights() {
			unused = append(unused, right.String())
		}
	})
	return denied, unused
}
