package controlplane

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
)

// Run starts a program as a client of the plane. It is killed when the plane stops.
func (p *Plane) Run(path string, args ...string) error {
	name := filepath.Base(path)
	log, err := p.logFile(name)
	if err != nil {
		return err
	}
	cmd := exec.Command(path, args...) //nolint:noctx // it lives until Stop
	// Nothing of the user's environment, which could name another cluster.
	cmd.Env = []string{"HOME=" + p.dir}
	cmd.Stdout, cmd.Stderr = log, log
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // Ctrl-C is for the caller, which stops things in order
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("start %s: %w", name, err)
	}
	p.stops = append(p.stops, func() error {
		if err := cmd.Process.Kill(); err != nil {
			return fmt.Errorf("stop %s: %w", name, err)
		}
		var exit *exec.ExitError
		err := cmd.Wait()
		if errors.As(err, &exit) && exit.ExitCode() < 0 {
			return nil // ended by a signal
		}
		if err != nil {
			return fmt.Errorf("%s ended early: %w%s", name, err, p.logTail(name))
		}
		return nil
	})
	return nil
}

// Go runs a function until the plane stops. Stop reports its error.
func (p *Plane) Go(run func(context.Context) error) {
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error, 1)
	go func() {
		err := run(ctx)
		if err != nil && ctx.Err() == nil {
			// Whatever waits for this function's work would otherwise time out before Stop gives the cause.
			fmt.Fprintln(os.Stderr, "a part of the control plane ended early:", err)
		}
		done <- err
	}()
	p.stops = append(p.stops, func() error {
		cancel()
		return <-done
	})
}

func (p *Plane) logFile(name string) (*os.File, error) {
	file, err := os.Create(filepath.Join(p.dir, name+".log"))
	if err == nil {
		p.stops = append(p.stops, file.Close)
	}
	return file, err
}

func (p *Plane) logTail(name string) string {
	text, err := os.ReadFile(filepath.Join(p.dir, name+".log"))
	if err != nil {
		return fmt.Sprintf("\n(no log: %v)", err)
	}
	return "\n" + string(text[max(0, len(text)-2000):])
}
