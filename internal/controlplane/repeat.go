package controlplane

import (
	"context"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/ironpool-dev/ironpool/internal/await"
)

// repeat runs a stand-in's step until the plane stops. The next step makes up for a lost race or
// a restarting server, so only a write that is invalid is a fault. Stop reports it.
func (p *Plane) repeat(step func(context.Context) error) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	var fault error
	running.Go(func() {
		for await.Pause(ctx, nil) == nil {
			if err := step(ctx); apierrors.IsInvalid(err) {
				fault = err
			}
		}
	})
	p.stops = append(p.stops, func() error {
		cancel()
		running.Wait()
		return fault
	})
}
