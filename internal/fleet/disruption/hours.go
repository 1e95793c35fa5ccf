// Package disruption tells when a NodePool's budgets let Karpenter replace nodes, and what holds a replacement up.
package disruption

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
	"k8s.io/utils/lru"
	"k8s.io/utils/ptr"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
)

const (
	week = 7 * 24 * time.Hour
	// year is long enough for a schedule that names months.
	year = 52 * week
)

// epoch is a Monday. A fixed one makes a verdict the same on every day.
var epoch = time.Date(2024, time.January, 1, 0, 0, 0, 0, time.UTC)

type span struct{ from, to time.Time }

func covers(budget karpv1.Budget, reason karpv1.DisruptionReason) bool {
	return budget.Reasons == nil || slices.Contains(budget.Reasons, reason)
}

func parse(budget karpv1.Budget) (cron.Schedule, error) {
	return cron.ParseStandard("TZ=UTC " + ptr.Deref(budget.Schedule, ""))
}

// horizonOf returns how far to evaluate some budgets. Most schedules repeat each week, and then two weeks show all.
func horizonOf(budgets []karpv1.Budget) time.Duration {
	for _, budget := range budgets {
		fields := strings.Fields(ptr.Deref(budget.Schedule, ""))
		if len(fields) != 5 || fields[2] != "*" || fields[3] != "*" {
			return year
		}
	}
	return 2 * week
}

// NeverComes says whether a schedule names no real day, such as 30 February. Karpenter takes the
// zero time that it gets for a hit in the past, so it has the budget in force at every hour.
func NeverComes(budget karpv1.Budget) bool {
	schedule, err := parse(budget)
	return err == nil && schedule.Next(epoch).IsZero()
}

// knownWindows spares many pools with one schedule the year's evaluation.
var knownWindows = lru.New(64)

// windows returns when a budget is in force, by Karpenter's rule: from each hit of its schedule, for its duration.
// One that does not parse always is, since Karpenter then allows nothing. So is one that never comes.
func windows(budget karpv1.Budget, start time.Time, horizon time.Duration) (found []span) {
	end := start.Add(horizon)
	schedule, unparsed := parse(budget)
	if unparsed != nil || budget.Duration == nil || NeverComes(budget) {
		return []span{{start, end}}
	}
	key := fmt.Sprint(*budget.Schedule, budget.Duration, start, horizon)
	if known, ok := knownWindows.Get(key); ok {
		return known.([]span)
	}
	length := min(budget.Duration.Duration, 2*horizon)
	for hit := schedule.Next(start.Add(-length)); !hit.IsZero() && hit.Before(end); hit = schedule.Next(hit) {
		if last := len(found) - 1; last >= 0 && !hit.After(found[last].to) {
			found[last].to = hit.Add(length)
		} else {
			found = append(found, span{hit, hit.Add(length)})
		}
	}
	knownWindows.Add(key, found)
	return found
}

// gaps returns when none of the budgets is in force.
func gaps(budgets []karpv1.Budget, start time.Time) (found []span) {
	var covered []span
	horizon := horizonOf(budgets)
	for _, budget := range budgets {
		if budget.Schedule == nil {
			return nil
		}
	}
	for _, budget := range budgets {
		covered = append(covered, windows(budget, start, horizon)...)
	}
	slices.SortFunc(covered, func(a, b span) int { return a.from.Compare(b.from) })
	end := start.Add(horizon)
	for _, window := range append(covered, span{end, end}) {
		if window.from.After(start) {
			found = append(found, span{start, window.from})
		}
		if window.to.After(start) {
			start = window.to
		}
	}
	return found
}

// Unlimited describes the hours in which no budget limits a reason, or returns "".
func Unlimited(budgets []karpv1.Budget, reason karpv1.DisruptionReason) string {
	budgets = slices.DeleteFunc(slices.Clone(budgets), func(budget karpv1.Budget) bool { return !covers(budget, reason) })
	var key string
	for _, budget := range budgets {
		key += fmt.Sprintf("%q %v,", ptr.Deref(budget.Schedule, ""), budget.Duration)
	}
	if known, ok := knownHours.Get(key); ok {
		return known.(string)
	}
	described := describeGaps(gaps(budgets, epoch), horizonOf(budgets))
	knownHours.Add(key, described)
	return described
}

// knownHours spares many pools with the same budgets the merging of their windows.
var knownHours = lru.New(256)

func describeGaps(open []span, horizon time.Duration) string {
	var total time.Duration
	for _, gap := range open {
		total += gap.to.Sub(gap.from)
	}
	switch total {
	case 0:
		return ""
	case horizon:
		return "at any hour"
	}
	example, layout := open[min(1, len(open)-1)], "Mon 15:04" // the first may be cut off
	if example.to.Sub(example.from) >= week {
		layout = "2 Jan 15:04"
	}
	return fmt.Sprintf("for %.3g hours a week, such as %s to %s UTC",
		total.Hours()*float64(week)/float64(horizon), example.from.Format(layout), example.to.Format(layout))
}

// IsFrozen says whether one budget forbids every disruption at every hour.
func IsFrozen(budgets []karpv1.Budget) bool {
	return slices.ContainsFunc(budgets, func(budget karpv1.Budget) bool {
		return strings.Trim(budget.Nodes, "0%") == "" && budget.Schedule == nil && budget.Reasons == nil
	})
}

// OpensSooner says whether some budgets first allow a disruption for a reason at an earlier time than others do.
func OpensSooner(budgets, others []karpv1.Budget, reason karpv1.DisruptionReason) bool {
	now := time.Now().UTC().Truncate(time.Minute)
	open, otherOpen := gaps(closedTo(budgets, reason), now), gaps(closedTo(others, reason), now)
	return len(open) > 0 && (len(otherOpen) == 0 || open[0].from.Before(otherOpen[0].from))
}

// closedTo returns the budgets that allow no disruption for a reason while they are in force.
func closedTo(budgets []karpv1.Budget, reason karpv1.DisruptionReason) []karpv1.Budget {
	return slices.DeleteFunc(slices.Clone(budgets), func(budget karpv1.Budget) bool {
		return !covers(budget, reason) || strings.Trim(budget.Nodes, "0%") != ""
	})
}
