package status

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ironpool-dev/ironpool/internal/kinds"
	"github.com/ironpool-dev/ironpool/internal/sdk/await"
)

const interval = time.Second

// Wait returns once every chosen object is done, also if it already was. It stops early if one has failed, and
// fails if none is chosen. progress, if set, is told whenever what it waits for changes.
func (c *Client) Wait(ctx context.Context, selection Selection, progress func(waitingFor string)) error {
	last := "the API server"
	err := await.Every(ctx, interval, func(ctx context.Context) (bool, error) {
		overview, err := c.Look(ctx, selection)
		if err != nil || ctx.Err() != nil {
			return false, err
		}
		pending, err := overview.pending(selection)
		if err != nil || pending == "" {
			return true, err
		}
		pending = strings.Join(append([]string{pending}, overview.Notes...), "; ")
		if pending != last && progress != nil {
			progress(pending)
		}
		last = pending
		return false, nil
	})
	if err != nil && ctx.Err() != nil {
		return fmt.Errorf("%w; waiting for %s", err, last)
	}
	return err
}

func (o Overview) pending(selection Selection) (string, error) {
	if o.unread != nil {
		return "", o.unread
	}
	if len(o.Pools)+len(o.Instances)+len(o.HostPools)+len(o.Orders)+len(selection.Objects) == 0 {
		return "", errors.New("no pool or instance matches")
	}
	var waiting, failed []string
	note := func(name string, verdict Verdict) {
		if verdict.Failed {
			failed = append(failed, name+": "+verdict.Cause)
		} else if !verdict.Done {
			waiting = append(waiting, name+": "+verdict.Cause)
		}
	}
	for _, pool := range o.Pools {
		note(kinds.OpenshiftNodePool+"/"+pool.Name, pool.Verdict)
	}
	for _, instance := range o.Instances {
		note(kinds.BareMetalInstance+"/"+instance.Namespace+"/"+instance.Name, instance.Verdict)
	}
	for _, pool := range o.HostPools {
		note(kinds.BareMetalPool+"/"+pool.Namespace+"/"+pool.Name, pool.Verdict)
	}
	for _, order := range o.Orders {
		note(kinds.Order+"/"+order.Namespace+"/"+order.Name, order.Verdict)
	}
	for _, name := range o.Unapplied {
		note(name, Verdict{Cause: "the cluster does not have it as the file does yet"})
	}
	// What is yet to be applied may mend a failure.
	if len(o.Unapplied) > 0 {
		return strings.Join(slices.Concat(waiting, failed), "; "), nil
	}
	if len(failed) > 0 {
		return "", errors.New(strings.Join(failed, "; "))
	}
	return strings.Join(waiting, "; "), nil
}
