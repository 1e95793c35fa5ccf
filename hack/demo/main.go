// Command demo runs an example controller on throwaway control planes and narrates what happens.
// Its machines and hubs are simulated, so it cannot be pointed at a cluster.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/ironpool-dev/ironpool/internal/sdk/await"
	"github.com/ironpool-dev/ironpool/internal/testing/controlplane"
	"github.com/ironpool-dev/ironpool/internal/testing/programs"
)

func main() {
	demos := map[string]func(context.Context, *stage) error{"nodepool": nodePoolDemo, "baremetal": bareMetalDemo}
	if len(os.Args) != 2 || demos[os.Args[1]] == nil {
		fmt.Fprintln(os.Stderr, "usage: demo nodepool|baremetal")
		os.Exit(2)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	err := play(ctx, os.Stdout, controlplane.StartReal, demos[os.Args[1]])
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

// stage narrates a demo and keeps what must be stopped after it.
type stage struct {
	out   io.Writer
	start time.Time
	// startPlane gives a real server, or for a test a fake one.
	startPlane starter
	planes     []*controlplane.Plane
}

type starter func(context.Context) (*controlplane.Plane, error)

func play(ctx context.Context, out io.Writer, startPlane starter, demo func(context.Context, *stage) error) error {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Minute)
	s := &stage{out: out, start: time.Now(), startPlane: startPlane}
	err := demo(ctx, s)
	cancel()
	for _, plane := range s.planes {
		err = errors.Join(err, plane.Stop())
	}
	return err
}

func (s *stage) plane(ctx context.Context) (*controlplane.Plane, error) {
	plane, err := s.startPlane(ctx)
	if err == nil {
		s.planes = append(s.planes, plane)
	}
	return plane, err
}

// runExample runs an example's binary under the service account of its deploy.yaml.
func runExample(ctx context.Context, plane *controlplane.Plane, example string, args ...string) error {
	if err := plane.ApplyFile(ctx, "examples/"+example+"/deploy.yaml"); err != nil {
		return err
	}
	binary, err := programs.Build(ctx, "examples/"+example)
	if err != nil {
		return err
	}
	_, kubeconfig, err := plane.User("system:serviceaccount:ironpool:ironpool-" + example)
	if err != nil {
		return err
	}
	return plane.Run(binary, append(args, "--kubeconfig", kubeconfig, "--namespace", "ironpool")...)
}

func (s *stage) step(title string) { fmt.Fprintf(s.out, "\n%s\n", title) }

func (s *stage) say(format string, args ...any) {
	fmt.Fprintf(s.out, "  %3.0fs  %s\n", time.Since(s.start).Seconds(), fmt.Sprintf(format, args...))
}

// follow says each new state until one is final.
func (s *stage) follow(ctx context.Context, look func() (state string, final bool, err error)) error {
	var last string
	err := await.Until(ctx, func(context.Context) (bool, error) {
		state, final, err := look()
		if err == nil && state != last {
			s.say("%s", state)
			last = state
		}
		return final, err
	})
	if err != nil {
		return fmt.Errorf("%w; last seen: %s", err, last)
	}
	return nil
}
