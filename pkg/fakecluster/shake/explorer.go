package shake

import (
	"context"
	"fmt"
	goruntime "runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/sync/errgroup"
)

const (
	// replays is how often a finding must come back before it is reported.
	replays = 2
	// moreSamples is how many more undisturbed runs are made before a difference is believed.
	// A choice between two things that is made at random stays hidden in one exploration of 4,000.
	moreSamples = 11
)

// These name the findings of a run that never comes to rest.
const (
	hotLoop      = "hot-loop"
	neverSettles = "never-settles"
	stalled      = "stall"
)

// explorer makes a scenario's runs. While some are being made, nothing in it changes but instant.
type explorer struct {
	t        *testing.T
	scenario Scenario
	// samples are the undisturbed runs, and expected is what they agree on: at the start, and after each step.
	samples  []outcome
	expected []expectation
	// instant is set once requests that take time have stopped the clock, as they do under a mutex that another goroutine wants.
	instant atomic.Bool
}

func (e *explorer) explore() ([]Finding, error) {
	plain := []disturbance{{name: none}, {name: none, isShifted: true}}
	if findings, err := e.learn(plain); len(findings) > 0 || err != nil {
		return findings, err
	}
	if _, findings, err := e.playUndisturbed([]disturbance{{name: none, hasSlowWatches: true}}); len(findings) > 0 || err != nil {
		return findings, err
	}
	all := disturbancesFor(e.samples[0])
	if only := e.scenario.Only; only != "" {
		if all = slices.DeleteFunc(all, func(d disturbance) bool { return d.name != only }); len(all) == 0 && only != none {
			return nil, fmt.Errorf("it has no disturbance %q", only)
		}
	}
	suspects, _, err := e.sift("disturbed", all)
	if len(suspects) == 0 || err != nil {
		return nil, err
	}

	// What has differed may be random, or a race, and have nothing to do with the disturbance.
	if findings, err := e.learn(slices.Repeat(plain[:1], moreSamples)); len(findings) > 0 || err != nil {
		return findings, err
	}
	suspects, results, err := e.sift("confirming", suspects)
	if err != nil {
		return nil, err
	}
	return e.report(suspects, results)
}

// learn adds some undisturbed runs to the samples.
func (e *explorer) learn(runs []disturbance) ([]Finding, error) {
	results, findings, err := e.playUndisturbed(runs)
	if len(findings) > 0 || err != nil {
		return findings, err
	}
	e.samples, e.expected = append(e.samples, results...), nil
	for step := range e.samples[0].states {
		var states []state
		for _, sample := range e.samples {
			states = append(states, sample.states[step])
		}
		e.expected = append(e.expected, expect(states, e.scenario.Ignore))
	}
	return nil, nil
}

// playUndisturbed gives the first fault as the only finding, since nothing can be compared with such a run.
func (e *explorer) playUndisturbed(runs []disturbance) ([]outcome, []Finding, error) {
	results, err := e.playAll("undisturbed", runs)
	i := slices.IndexFunc(results, func(result outcome) bool { return result.fault != nil })
	if err != nil || i < 0 {
		return results, nil, err
	}
	fault := results[i].fault
	var again []outcome
	if fault.name != stalled { // Each of those takes long, and is left behind.
		again, err = e.playAll("confirming", slices.Repeat(runs[i:i+1], replays))
	}
	lead := "With nothing disturbed, "
	if slices.ContainsFunc(again, func(other outcome) bool { return other.fault == nil }) {
		lead = "There is a race, or something is random. In some runs with nothing disturbed, "
	}
	return nil, []Finding{{Name: fault.name, Disturbance: none, Description: lead + fault.text}}, err
}

// sift returns the disturbances that lead to a fault, with their outcomes.
func (e *explorer) sift(phase string, all []disturbance) (suspects []disturbance, faulty []outcome, err error) {
	results, err := e.playAll(phase, all)
	for i, result := range results {
		if result.fault != nil {
			suspects, faulty = append(suspects, all[i]), append(faulty, result)
		}
	}
	return suspects, faulty, err
}

// report gives one finding for each thing that has gone wrong, under the first disturbance that shows it every time.
func (e *explorer) report(suspects []disturbance, results []outcome) (findings []Finding, err error) {
	for i, d := range suspects {
		fault := results[i].fault
		if results[i].isEarly {
			e.tell("%s is not judged, since before it %s", d.name, fault.text)
			continue
		}
		if known := slices.IndexFunc(findings, func(finding Finding) bool { return finding.Name == fault.name }); known >= 0 {
			findings[known].Also = append(findings[known].Also, d.name)
			continue
		}
		again, err := e.playAll("confirming", slices.Repeat([]disturbance{d}, replays))
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(again, func(other outcome) bool { return other.fault == nil || other.isEarly || other.fault.name != fault.name }) {
			e.tell("%s: its fault does not come back every time, and is not reported: %s", d.name, fault.text)
			continue
		}
		findings = append(findings, Finding{Name: fault.name, Disturbance: d.name, Description: d.story + results[i].hit + ".\nThen " + fault.text})
	}
	return slices.DeleteFunc(findings, func(finding Finding) bool {
		return e.skips(finding.Name) || e.skips(finding.Disturbance) || slices.ContainsFunc(finding.Also, e.skips)
	}), nil
}

func (e *explorer) skips(name string) bool { return slices.Contains(e.scenario.Skip, name) }

// playAll tells its progress under the name of a phase.
func (e *explorer) playAll(phase string, runs []disturbance) ([]outcome, error) {
	results := make([]outcome, len(runs))
	var played atomic.Int32
	group, failed := errgroup.WithContext(context.Background())
	if group.SetLimit(goruntime.GOMAXPROCS(0)); e.scenario.Setup != nil {
		group.SetLimit(1)
	}
	for i, d := range runs {
		group.Go(func() (err error) {
			if failed.Err() == nil {
				results[i], err = e.play(d)
				e.tell("%s, %d of %d%s", phase, played.Add(1), len(runs), strings.TrimSuffix(": "+d.name, ": "+none))
			}
			return err
		})
	}
	return results, group.Wait()
}

func (e *explorer) play(d disturbance) (outcome, error) {
	for {
		r := &run{explorer: e, disturbance: d, hasLatency: !e.instant.Load()}
		stall, err := r.inBubble()
		switch {
		case stall == nil:
			return r.outcome, err
		case stall.isUnderLock:
			e.tell("a request is made under a lock, so from now on requests take no time")
			e.instant.Store(true)
		default:
			return outcome{fault: &found{stalled, stall.String()}}, nil
		}
	}
}

// tell shows progress under go test -v.
func (e *explorer) tell(format string, args ...any) {
	if testing.Verbose() {
		e.t.Logf("shake: "+format, args...)
	}
}
