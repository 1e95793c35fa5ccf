package baremetal_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	osacv1alpha1 "github.com/ironpool-dev/ironpool/api/osac/v1alpha1"
	"github.com/ironpool-dev/ironpool/internal/sdk/convert"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/pkg/baremetal"
)

// recording is one story that OSAC's real operator played, on one or more kinds of power.
type recording struct {
	Runs map[string][]struct {
		Kind string
		object
	}
}

type object struct {
	Metadata json.RawMessage `json:"metadata"`
	Spec     json.RawMessage `json:"spec"`
	Status   json.RawMessage `json:"status"`
}

// endings has what the last instance of a story must look like, where that is not plainly ready.
var endings = map[string]struct {
	state baremetal.State
	cause string
}{
	"delete-fails/metal3":             {baremetal.StateDeleting, "deprovision"},
	"failed-then-noop/metal3":         {baremetal.StateRunning, ""},
	"restart-early/metal3":            {baremetal.StateStarting, "power it off"},
	"restart-off-provisioning/metal3": {baremetal.StateStarting, "power it off"},
	"two-attachments/metal3":          {baremetal.StateProvisioning, "more than one"},
}

func TestRecordedStories(t *testing.T) {
	files := testenv.Must(filepath.Glob(testenv.Upstream(t, "../outside/osac-traces/*.json")))(t)
	if len(files) == 0 {
		t.Skip("there are no recorded stories beside IRONPOOL_UPSTREAM")
	}
	endingsSeen := 0
	for _, file := range files {
		var story recording
		require.NoError(t, json.Unmarshal(testenv.Must(os.ReadFile(file))(t), &story), file)
		for power, steps := range story.Runs {
			name := strings.TrimSuffix(filepath.Base(file), ".json") + "/" + power
			var last *osacv1alpha1.BareMetalInstance
			for i, step := range steps {
				at := fmt.Sprint(name, " step ", i)
				switch step.Kind {
				case "instance":
					last = testenv.Must(convert.To[osacv1alpha1.BareMetalInstance](step.object))(t)
					requireSoundReading(t, at, last)
				case "pool":
					requireSoundPoolReading(t, at, testenv.Must(convert.To[osacv1alpha1.BareMetalPool](step.object))(t))
				}
			}
			if ending, listed := endings[name]; listed {
				endingsSeen++
				require.Equal(t, ending.state, baremetal.StateOf(last), name)
				require.Contains(t, fmt.Sprint(baremetal.Failure(last)), cmp.Or(ending.cause, "<nil>"), name)
			}
		}
	}
	require.Len(t, endings, endingsSeen)
}

// requireSoundReading holds what we make of one status against what the operator says in it.
func requireSoundReading(t *testing.T, at string, instance *osacv1alpha1.BareMetalInstance) {
	spec, status, state := instance.Spec, instance.Status, baremetal.StateOf(instance)
	if baremetal.IsReady(instance) {
		require.NoError(t, baremetal.Failure(instance), at)
		require.Equal(t, spec.RestartTrigger, status.RestartTrigger, at)
		require.Equal(t, cmp.Or(spec.RunStrategy, status.RunStrategy), status.RunStrategy, at)
		if jobs := status.ProvisioningJobs; spec.TemplateID != osacv1alpha1.TemplateNoop {
			require.Equal(t, osacv1alpha1.JobStateSucceeded, jobs[len(jobs)-1].State, at)
		}
	}
	if state == baremetal.StateFailed {
		hasFailedJob := slices.ContainsFunc(status.ProvisioningJobs, func(job osacv1alpha1.Job) bool { return job.State != osacv1alpha1.JobStateSucceeded })
		require.True(t, hasFailedJob || status.Phase == osacv1alpha1.PhaseFailed, at)
	}
	if status.Phase != "" && baremetal.CheckRestart(instance) == nil {
		require.Equal(t, osacv1alpha1.RunStrategyAlways, status.RunStrategy, at)
	}
}

func requireSoundPoolReading(t *testing.T, at string, pool *osacv1alpha1.BareMetalPool) {
	pool.Spec.HostSets = nil // So only the pool's own status counts.
	hasRunItsTemplate := slices.ContainsFunc(pool.Status.ProvisioningJobs, func(job osacv1alpha1.Job) bool { return job.State == osacv1alpha1.JobStateSucceeded })
	want := pool.DeletionTimestamp == nil && pool.Status.Phase == osacv1alpha1.PoolPhaseReady && (hasRunItsTemplate || pool.Status.ProvisioningJobs == nil)
	require.Equal(t, want, baremetal.IsPoolReady(pool, nil), at)
}
