package rollout

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/ironpool-dev/ironpool/internal/sdk/await"
)

// interval is the time between two looks at a pool.
const interval = time.Second

// Options tune a Wait. The zero value works.
type Options struct {
	// DriftTimeout is how long a change may take to make a node drift. The default is 30 seconds.
	DriftTimeout time.Duration
	// CheckVersions makes a node whose RHCOS version cannot be read a failure. A lower version always is.
	CheckVersions bool
	// RequireNewer makes the same version a failure too. It implies CheckVersions.
	RequireNewer bool
	// FailIfBlocked ends the wait with ErrBlocked if the budgets allow no replacement at any hour.
	FailIfBlocked bool
	// Pods must be Running on the pool's new nodes.
	Pods []Pods
	// Progress, if set, is called on every change, from Wait's goroutine.
	Progress func(Progress)
}

// Pods selects pods. There must be at least one.
type Pods struct {
	Namespace     string
	LabelSelector string
}

// Progress says how far a rollout is.
type Progress struct {
	// Replaced of the Total recorded nodes are gone.
	Replaced, Total int
	// Ready is the number of new nodes that are up.
	Ready int
	// WaitingFor is empty when the rollout is complete.
	WaitingFor string
	// Obstacle names the budget, limit, annotation, eviction or failed launch that holds it up, if one does.
	Obstacle string
}

func (p Progress) String() string {
	text := fmt.Sprintf("%d of %d old nodes gone, %d new ready", p.Replaced, p.Total, p.Ready)
	if p.WaitingFor != "" {
		text += "; waiting for " + p.WaitingFor
	}
	if p.Obstacle != "" {
		text += "; " + p.Obstacle
	}
	return text
}

// Report lists the recorded nodes, and the pool's healthy, current ones when it was last seen.
type Report struct {
	Pool   string `json:"pool"`
	Before []Node `json:"before"`
	After  []Node `json:"after"`
}

// Wait waits until every recorded node is gone and the pool has only healthy, current nodes; as many
// as its replicas, if it is static. Then it compares RHCOS versions. It fails as soon as a new node
// is on another stream than its pool asks for. The report comes with an error too.
func Wait(ctx context.Context, clients Clients, snapshot *Snapshot, options Options) (Report, error) {
	report := Report{Pool: snapshot.pool, Before: describe(snapshot.nodes)}
	err := follow(ctx, clients, snapshot, options, &report)
	if err == nil {
		err = checkVersions(report, options)
	}
	if err != nil {
		return report, fmt.Errorf("rollout of NodePool %q: %w", snapshot.pool, err)
	}
	return report, nil
}

func follow(ctx context.Context, clients Clients, snapshot *Snapshot, options Options, report *Report) error {
	driftDeadline, started := time.Now().Add(options.driftTimeout()), false
	last := Progress{Total: len(snapshot.claims), WaitingFor: "the API server"}
	err := await.Every(ctx, interval, func(ctx context.Context) (bool, error) {
		state, err := assess(ctx, clients, snapshot, options.Pods)
		if err != nil {
			return false, err
		}
		if state.Progress != last && options.Progress != nil {
			options.Progress(state.Progress)
		}
		last, report.After, started = state.Progress, describe(state.newNodes), started || state.started
		if err := checkStream(report.After, state.stream); err != nil || last.WaitingFor == "" {
			return true, err
		}
		if state.blocked && options.FailIfBlocked {
			return false, fmt.Errorf("%w: %s", ErrBlocked, last)
		}
		if !started && time.Now().After(driftDeadline) {
			return false, ErrNoDrift
		}
		return false, nil
	})
	if err == nil || ctx.Err() == nil {
		return err
	}
	cause := ErrTimeout
	if last.Replaced < last.Total {
		cause = fmt.Errorf("%w: %w", ErrTimeout, ErrOldNodesRemain)
	}
	return fmt.Errorf("%w (%w): %s", cause, err, last)
}

func (o Options) driftTimeout() time.Duration { return cmp.Or(o.DriftTimeout, 30*time.Second) }
