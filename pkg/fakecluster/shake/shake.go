// Package shake finds a controller's bugs: hot loops, and what goes wrong after a crash, an outage, a refused request,
// a lost reply or a stale cache. It works for any controller that takes a rest.Config.
//
// It runs a scenario on a fake cluster, undisturbed, and then again for each disturbance. A sound controller brings the
// cluster to the same state each time, and loses nothing on the way. Every run is in a testing/synctest bubble, so its waits take no time.
package shake

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"k8s.io/client-go/rest"

	"github.com/ironpool-dev/ironpool/pkg/fakecluster"
)

// Step acts on a cluster. See [Create], [Patch] and [Delete].
type Step = func(context.Context, *rest.Config) error

// Scenario is a controller, and what its user does. Its functions are called again in each run.
// They may not use a socket, or a channel or a timer that was made outside the run.
type Scenario struct {
	// Cluster is what each run starts with.
	Cluster fakecluster.Options
	// Controller runs until its context ends, and is called anew after a crash. If it returns by itself
	// after a disturbance, it is started again as a pod would be. fakemanager.Controller makes one of a manager's setup.
	Controller Step
	// Steps are what the user does. The cluster settles after each.
	Steps []Step

	// User is who the controller is, and holds it to that user's roles. By default it is "controller", and may do anything.
	User string
	// Setup begins each run. It resets whatever the scenario keeps outside the cluster, such as a fake cloud.
	// Runs share the cores, but with a Setup no two overlap.
	Setup Step
	// Beside are stand-ins for other controllers. Each runs until its context ends, and none is disturbed.
	Beside []Step
	// Check is called each time the cluster has settled after a step. Its error is a finding.
	Check Step
	// Ignore names fields that may rightly differ or keep changing, such as "status.attempts" or a heartbeat, with all that is in them.
	Ignore []string
	// Only runs just the disturbance of this name, which a Finding gives.
	Only string
	// Skip has findings that are known, each by its Name or its Disturbance.
	Skip []string
}

// Finding is a fault of the controller's.
type Finding struct {
	// Name says what went wrong, for Scenario.Skip. No two findings have the same.
	Name string
	// Disturbance names a run that shows it, for Scenario.Only. It is "none" for the undisturbed one.
	Disturbance string
	// Also names the other disturbances that have led to the same.
	Also []string
	// Description says what was done, and what went wrong.
	Description string
}

// String returns the description, and how to run it again.
func (f Finding) String() string {
	also := ""
	if len(f.Also) > 0 {
		also = "\nThe same came of:" + listed(f.Also)
	}
	way := fmt.Sprintf("To pass over it, add to Skip: %q", f.Name)
	if f.Disturbance == none && slices.Contains([]string{hotLoop, neverSettles, stalled}, f.Name) {
		way = "It cannot be skipped, since the other runs need one that settles. A field that may rightly keep changing belongs in Ignore"
	}
	return fmt.Sprintf("%s%s\nTo run this alone, set Only: %q. %s", f.Description, also, f.Disturbance, way)
}

// Test fails t with each finding.
func Test(t *testing.T, scenario Scenario) {
	t.Helper()
	for _, finding := range Explore(t, scenario) {
		t.Error(finding)
	}
}

// Explore returns the findings. It fails t only if the scenario cannot run, as when a step fails with nothing disturbed.
// Call it outside any synctest bubble.
func Explore(t *testing.T, scenario Scenario) []Finding {
	t.Helper()
	if scenario.Controller == nil {
		t.Fatal("shake: the scenario has no Controller")
	}
	scenario.Cluster.NoRequestLog = false
	findings, err := (&explorer{t: t, scenario: scenario}).explore()
	if err != nil {
		t.Fatalf("shake: the scenario cannot run: %v", err)
	}
	return findings
}
