package baremetal_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"

	osacv1alpha1 "github.com/ironpool-dev/ironpool/api/osac/v1alpha1"
	osacinformers "github.com/ironpool-dev/ironpool/informers/externalversions/osac/v1alpha1"
	"github.com/ironpool-dev/ironpool/internal/fixture"
	"github.com/ironpool-dev/ironpool/internal/testenv"
	"github.com/ironpool-dev/ironpool/pkg/baremetal"
	"github.com/ironpool-dev/ironpool/pkg/strictfake"
)

func TestStateOf(t *testing.T) {
	power := func(status, reason string) string {
		return fmt.Sprintf("conditions: [{type: PowerSynced, status: %q, reason: %s}]", status, reason)
	}
	for text, want := range map[string]baremetal.State{
		`metadata: {deletionTimestamp: "2026-01-01T00:00:00Z"}, status: {phase: Failed}`: baremetal.StateDeleting,
		"status: {phase: Deleting}":                                                    baremetal.StateDeleting,
		"status: {phase: Failed, " + power("True", "PowerOn") + "}":                    baremetal.StateFailed,
		"status: {phase: Ready}":                                                       baremetal.StateProvisioning,
		"status: {runStrategy: Always, " + power("True", "PowerOff") + "}":             baremetal.StateRunning,
		"status: {runStrategy: Halted, " + power("True", "PowerOn") + "}":              baremetal.StateStopped,
		"status: {" + power("True", "PowerOn") + "}":                                   baremetal.StateRunning,
		"status: {" + power("True", "PowerOff") + "}":                                  baremetal.StateStopped,
		"status: {" + power("False", "Progressing") + "}":                              baremetal.StateStarting,
		"spec: {runStrategy: Halted}, status: {" + power("False", "Progressing") + "}": baremetal.StateStopping,
		"status: {" + power("False", "IronicAPIFailure") + "}":                         baremetal.StateFailed,
	} {
		require.Equal(t, want, baremetal.StateOf(testenv.Decode[osacv1alpha1.BareMetalInstance](t, "{"+text+"}")), text)
	}
}

func TestWaitsIgnoreAStatusFromBeforeTheChange(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		instances := strictfake.NewClientset(fixture.FullInstance()).OsacV1alpha1().BareMetalInstances("default")
		testenv.Must(baremetal.WaitState(testenv.Context(t), instances, "full", baremetal.StateRunning))(t)

		testenv.Must(baremetal.Restart(t.Context(), instances, "full", metav1.PatchOptions{}))(t)
		_, err := baremetal.WaitRestarted(testenv.Context(t), instances, "full")
		require.ErrorIs(t, err, context.DeadlineExceeded)
		require.ErrorContains(t, err, "restart 4 still to come")
		_, err = baremetal.WaitState(testenv.Context(t), instances, "full", "running")
		require.ErrorContains(t, err, `"running" is not one of`)

		instance := testenv.Must(baremetal.PowerOff(t.Context(), instances, "full", metav1.PatchOptions{}))(t)
		instance.Status.RestartTrigger = 4
		instance = testenv.Must(instances.UpdateStatus(t.Context(), instance, metav1.UpdateOptions{}))(t)
		_, err = baremetal.WaitState(testenv.Context(t), instances, "full", baremetal.StateRunning)
		require.ErrorContains(t, err, "Running, but the spec says Halted")

		done := make(chan error, 1)
		go func() {
			_, err := baremetal.WaitRestarted(testenv.Context(t), instances, "full")
			done <- err
		}()
		for _, phase := range []osacv1alpha1.Phase{osacv1alpha1.PhaseFailed, osacv1alpha1.PhaseReady} {
			synctest.Wait()
			require.Empty(t, done)
			instance.Status.Phase, instance.Status.RunStrategy = phase, osacv1alpha1.RunStrategyHalted
			instance = testenv.Must(instances.UpdateStatus(t.Context(), instance, metav1.UpdateOptions{}))(t)
		}
		require.NoError(t, <-done)
	})
}

func ExampleStableParameters() {
	fmt.Println(baremetal.StableParameters(`{"b": "<", "a": 9007199254740993}`, `{"a":9007199254740992,"b":"<"}`))
	fmt.Println(baremetal.StableParameters(`{"a": 1, "b": [2]}`, `{ "b": [2.0], "a": 1 }`))
	// Output:
	// {"a":9007199254740993,"b":"<"} <nil>
	// { "b": [2.0], "a": 1 } <nil>
}

func TestChecks(t *testing.T) {
	for _, text := range []string{"[1]", "{", `{} {}`} {
		_, err := baremetal.StableParameters(text, "")
		require.ErrorContains(t, err, "not a JSON object", text)
	}
	require.NoError(t, baremetal.CheckSSHKey(fixture.SSHKey+"\r\n"))
	for _, key := range []string{"", "hunter2", fixture.SSHKey + "\n" + fixture.SSHKey, "hunter2\n" + fixture.SSHKey, "-----BEGIN OPENSSH PRIVATE KEY-----\nhunter2"} {
		require.Error(t, baremetal.CheckSSHKey(key), key)
		require.NotContains(t, baremetal.CheckSSHKey(key).Error(), "hunter2")
	}
	require.NoError(t, baremetal.CheckUserData([]byte(strings.Repeat("x", 65536))))
	require.ErrorContains(t, baremetal.CheckUserData([]byte(strings.Repeat("x", 65537))), "65537 bytes")
}

func TestIndexes(t *testing.T) {
	full, other := fixture.FullInstance(), fixture.Instance("other")
	other.Spec.HostType = "large"
	informer := osacinformers.NewTypedBareMetalInstanceInformer(strictfake.NewClientset(full, other), "", 0, baremetal.Indexers())
	go informer.RunWithContext(t.Context())
	require.True(t, cache.WaitFor(t.Context(), "", informer.HasSyncedChecker()))
	indexer := informer.GetTypedIndexer()
	for _, found := range [][]*osacv1alpha1.BareMetalInstance{
		testenv.Must(baremetal.ByOrderID(indexer, full.Labels[osacv1alpha1.LabelOrderID]))(t),
		testenv.Must(baremetal.ByTenant(indexer, "blue"))(t),
		testenv.Must(baremetal.ByHostType(indexer, "fc430"))(t),
		testenv.Must(baremetal.ByPhase(indexer, osacv1alpha1.PhaseReady))(t),
	} {
		require.Len(t, found, 1)
		require.Equal(t, "full", found[0].Name)
	}
}
