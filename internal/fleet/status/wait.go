package status

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/ironpool-dev/ironpool/internal/kinds"
	"github.com/ironpool-dev/ironpool/internal/sdk/await"
)

const interval = time.Second

// Wait returns once every chosen object is done, also if it already was. It stops early if one has failed, and fails if none
// is chosen. progress, if set, is told whenever what it waits for changes, and notice of each note that the last look has.
func (c *Client) Wait(ctx context.Context, selection Selection, progress, notice func(string)) error {
	var overview Overview
	err := Until(ctx, func(ctx context.Context) (pending []string, err error) {
		if overview, err = c.Look(ctx, selection); err != nil {
			return nil, err
		}
		if pending, err = overview.pending(); len(pending) == 0 {
			return nil, err
		}
		return append(pending, overview.Notes...), nil
	}, progress)
	for _, note := range overview.Notes {
		if err == nil && notice != nil {
			notice("warning: " + note)
		}
	}
	return err
}

// Until looks each second until nothing is pending. progress, if set, is told whenever that changes.
func Until(ctx context.Context, look func(context.Context) (pending []string, err error), progress func(string)) error {
	last := "the API server"
	err := await.Every(ctx, interval, func(ctx context.Context) (bool, error) {
		pending, err := look(ctx)
		if err != nil || ctx.Err() != nil || len(pending) == 0 {
			return err == nil && ctx.Err() == nil, err
		}
		text := strings.Join(pending, "; ")
		if text != last && progress != nil {
			progress(text)
		}
		last = text
		return false, nil
	})
	if err != nil && ctx.Err() != nil {
		return fmt.Errorf("%w; waiting for %s", err, last)
	}
	return err
}

func (o Overview) pending() ([]string, error) {
	if o.unread != nil {
		return nil, o.unread
	}
	if len(o.Pools)+len(o.Instances)+len(o.HostPools)+len(o.Orders) == 0 {
		return nil, errors.New("no pool or instance matches")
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
		note(pool.Kind+"/"+pool.Name, pool.Verdict)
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
	if len(failed) > 0 {
		return nil, errors.New(strings.Join(failed, "; "))
	}
	return waiting, nil
}
