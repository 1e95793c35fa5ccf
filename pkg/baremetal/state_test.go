package baremetal_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	osacv1alpha1 "github.com/ironpool-dev/ironpool/api/osac/v1alpha1"
	"github.com/ironpool-dev/ironpool/internal/testing/fixture"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/pkg/baremetal"
	"github.com/ironpool-dev/ironpool/pkg/strictfake"
)

func TestStateOf(t *testing.T) {
	power := func(status, reason string) string {
		return fmt.Sprintf("conditions: [{type: PowerSynced, status: %q, reason: %s}]", status, reason)
	}
	// jobs is a status at version D whose power is on, as it stays through any provisioning.
	jobs := func(field string, entries ...string) string {
		return fmt.Sprintf("status: {phase: Progressing, desiredConfigVersion: D, %s, %s: [{type: provision, %s}]}",
			power("True", "PowerOn"), field, strings.Join(entries, "}, {"))
	}
	for text, want := range map[string]baremetal.State{
		jobs("provisioningJobs", "state: Succeeded, configVersion: D"):                                                       baremetal.StateRunning,
		jobs("provisioningJobs", "state: Succeeded, configVersion: C"):                                                       baremetal.StateProvisioning,
		jobs("provisioningJobs", "state: Pending, configVersion: D"):                                                         baremetal.StateProvisioning,
		jobs("provisioningJobs", "state: Failed, configVersion: C"):                                                          baremetal.StateProvisioning,
		jobs("provisioningJobs", "state: Failed, configVersion: D"):                                                          baremetal.StateFailed,
		jobs("jobs", "state: Canceled, configVersion: D"):                                                                    baremetal.StateFailed,
		jobs("provisioningJobs", "state: Failed, configVersion: D", "type: provision, state: Running, configVersion: D"):     baremetal.StateProvisioning,
		jobs("provisioningJobs", "state: Succeeded, configVersion: D", "type: deprovision, state: Failed, configVersion: D"): baremetal.StateRunning,
		`status: {conditions: [{type: PowerSynced, status: "True"}, {type: ProvisionTemplateComplete, status: "False"}]}`:    baremetal.StateProvisioning,
		"status: {" + power("False", "PowerSyncRequired") + "}":                                                              baremetal.StateStarting,
		`metadata: {deletionTimestamp: "2026-01-01T00:00:00Z"}, status: {phase: Failed}`:                                     baremetal.StateDeleting,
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
		instance := testenv.Decode[osacv1alpha1.BareMetalInstance](t, "{"+text+"}")
		require.Equal(t, want, baremetal.StateOf(instance), text)
		require.Equal(t, want == baremetal.StateFailed, baremetal.Failure(instance) != nil, text)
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
		_, err = baremetal.WaitRestarted(testenv.Context(t), instances, "full")
		require.ErrorIs(t, err, baremetal.ErrNoReboot)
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

func TestCaughtUpWithAChangeOfParameters(t *testing.T) {
	with := func(instance *osacv1alpha1.BareMetalInstance, templateID, parameters string) *osacv1alpha1.BareMetalInstance {
		spec := instance.Spec
		spec.TemplateID, spec.TemplateParameters = templateID, parameters
		return testenv.Must(withSpec(t, instance, spec))(t)
	}
	first := fixture.FullInstance()
	template, parameters := first.Spec.TemplateID, first.Spec.TemplateParameters
	require.True(t, baremetal.CaughtUp(first))
	changed := with(first, template, `{"a":1}`)
	require.False(t, baremetal.CaughtUp(changed))
	require.False(t, baremetal.CaughtUp(with(changed, template, `{"a":2}`)))
	require.True(t, baremetal.CaughtUp(with(changed, template, parameters)), "it was taken back before the hub saw it")
	require.False(t, baremetal.CaughtUp(with(first, "other", parameters)))

	byAnotherTool := first.DeepCopy()
	byAnotherTool.Spec.TemplateParameters = `{"a":1}`
	takenBack := with(byAnotherTool, template, parameters)
	require.False(t, baremetal.CaughtUp(takenBack), "nothing tells this from a change that the hub has yet to see")
	delete(takenBack.Annotations, "ironpool.dev/config-version")
	require.True(t, baremetal.CaughtUp(takenBack), "the manual gives this way out")

	first.Spec.TemplateID, first.Status.DesiredConfigVersion, first.Status.ProvisioningJobs = osacv1alpha1.TemplateNoop, "", nil
	require.True(t, baremetal.CaughtUp(with(first, osacv1alpha1.TemplateNoop, `{"a":1}`)))
	require.False(t, baremetal.CaughtUp(with(first, template, parameters)))
}

func TestFailureNamesTheCause(t *testing.T) {
	instance := testenv.Decode[osacv1alpha1.BareMetalInstance](t, `status: {phase: Failed, conditions: [
		{type: RestartInProgress, status: "False", reason: Completed},
		{type: Allocated, status: "False", reason: NoMatchingHosts, message: none is free}]}`)
	require.EqualError(t, baremetal.Failure(instance), "Allocated is False (NoMatchingHosts): none is free")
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
