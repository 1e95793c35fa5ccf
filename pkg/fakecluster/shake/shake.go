// Package shake finds a controller's bugs: hot loops, and what goes wrong after a crash, a refused write,
// a lost reply or a stale cache. It works for any controller that takes a rest.Config.
//
// It runs a scenario on a fake cluster, undisturbed, and then again for each disturbance. A sound controller brings the
// cluster to the same state each time. Every run is in a testing/synctest bubble, so its waits take no time.
package shake

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"k8s.io/client-go/rest"

	"github.com/ironpool-dev/ironpool/pkg/fakecluster"
)

// Step acts on a cluster.
type Step = func(context.Context, *rest.Config) error

// Scenario is a controller, and what its user does. Its functions are called again in each run, and no two runs overlap.
// They may not use a socket, or a channel or a timer that was made outside the run.
type Scenario struct {
	// Cluster is what each run starts with.
	Cluster fakecluster.Options
	// Controller runs until its context ends, and is called anew after a crash. If it returns by itself
	// after a disturbance, it is started again as a pod would be.
	Controller Step
	// Steps are what the user does. The cluster settles after each.
	Steps []Step

	// User is who the controller is, for Cluster.RBAC. By default it is "controller", and may do anything.
	User string
	// Setup begins each run. It resets whatever the scenario keeps outside the cluster, such as a fake cloud.
	Setup Step
	// Beside are stand-ins for other controllers. Each runs until its context ends, and none is disturbed.
	Beside []Step
	// Check is called each time the cluster has settled after a step. Its error is a finding.
	Check Step
	// Ignore names fields that may rightly differ or keep changing, such as "status.attempts" or a heartbeat, with all that is in them.
	Ignore []string
	// Only runs just the disturbance of this name, which a Finding gives.
	Only string
}

// Finding is a fault of the controller's.
type Finding struct {
	// Disturbance names the run, for Scenario.Only. It is "none" for the undisturbed one.
	Disturbance string
	// Description says what was done, and what went wrong.
	Description string
}

// String returns the description, and how to run it again.
func (f Finding) String() string {
	return fmt.Sprintf("%s\nTo run this alone, set Only: %q", f.Description, f.Disturbance)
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
func Explore(t *testing.T, scenario Scenario) (findings []Finding) {
	t.Helper()
	if scenario.Controller == nil {
		t.Fatal("shake: the scenario has no Controller")
	}
	scenario.Cluster.NoRequestLog = false
	e := &explorer{t: t, scenario: scenario}

	// What differs between two undisturbed runs is random, and is never compared.
	var plain []outcome
	for _, undisturbed := range []disturbance{{name: none}, {name: none, isShifted: true}, {name: none, hasSlowWatches: true}} {
		result := e.play(undisturbed)
		if result.fault != "" {
			return []Finding{{Disturbance: none, Description: "With nothing disturbed, " + result.fault}}
		}
		plain = append(plain, result)
	}
	for step := range plain[0].states {
		e.expected = append(e.expected, expect(plain[0].states[step], plain[1].states[step], scenario.Ignore))
	}

	disturbances := disturbancesFor(plain[0].requests)
	if scenario.Only != "" {
		disturbances = slices.DeleteFunc(disturbances, func(d disturbance) bool { return d.name != scenario.Only })
		if len(disturbances) == 0 && scenario.Only != none {
			t.Fatalf("shake: this scenario has no disturbance %q", scenario.Only)
		}
	}
	for _, d := range disturbances {
		if result := e.play(d); result.fault != "" {
			findings = append(findings, Finding{Disturbance: d.name, Description: d.story + result.hit + ".\nThen " + result.fault})
		}
	}
	return findings
}

type explorer struct {
	t        *testing.T
	scenario Scenario
	// expected has an entry for the start, and one for each step. It is empty during the undisturbed runs.
	expected []expectation
	catalog  *catalog
}

// play makes one run in a bubble.
func (e *explorer) play(d disturbance) outcome {
	e.t.Helper()
	var result outcome
	var err error
	inBubble(e.t, func() { result, err = (&run{explorer: e, disturbance: d}).play() })
	if err != nil {
		e.t.Fatalf("shake: the scenario cannot run: %v", err)
	}
	return result
}

// inBubble lets a run leave goroutines behind, as many a sound controller does. synctest would take those for a deadlock.
func inBubble(t *testing.T, play func()) {
	hasEnded := false
	defer func() {
		if cause := recover(); cause != nil && (!hasEnded || !strings.Contains(fmt.Sprint(cause), "deadlock")) {
			panic(cause)
		}
	}()
	synctest.Test(t, func(*testing.T) {
		play()
		hasEnded = true
	})
}
