// Package programs builds the checkout's programs for tests and demos. They are kept in .bin, so each is linked only when it has changed.
package programs

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
)

// Checkout finds the module that the working directory is in.
func Checkout() (string, error) {
	dir, err := os.Getwd()
	for ; err == nil && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir, nil
		}
	}
	return "", errors.Join(errors.New("the working directory is not in a checkout"), err)
}

// Build compiles a program of the checkout, such as examples/nodepool, and returns its path.
func Build(ctx context.Context, program string) (string, error) {
	return build("today", program, func(root, binary string) error {
		return run(ctx, "go", "-C", root, "build", "-ldflags=-s", "-o", binary, "./"+program)
	})
}

// BuildAt is Build for the program as a commit has it. It needs the checkout's history.
func BuildAt(ctx context.Context, commit, program string) (string, error) {
	return build(commit, program, func(root, binary string) error {
		if _, err := os.Stat(binary); err == nil {
			return nil // A commit never changes.
		}
		const script = `tree=$(mktemp -d) && trap 'rm -rf "$tree"' EXIT && git -C "$1" archive "$2" | tar -xf - -C "$tree" &&
			go -C "$tree" build -ldflags=-s -o "$4.part" "./$3" && mv "$4.part" "$4"`
		return run(ctx, "bash", "-o", "pipefail", "-c", script, "bash", root, commit, program, binary)
	})
}

// build holds a lock while it compiles, since the tests of several packages may want the same program at once.
func build(version, program string, compile func(root, binary string) error) (binary string, err error) {
	root, err := Checkout()
	if err != nil {
		return "", err
	}
	binary = filepath.Join(root, ".bin", "programs", version, filepath.Base(program))
	if err := os.MkdirAll(filepath.Dir(binary), 0o750); err != nil {
		return "", err
	}
	lock, err := os.Create(binary + ".lock")
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, lock.Close()) }()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return "", fmt.Errorf("lock %s: %w", lock.Name(), err)
	}
	if err := compile(root, binary); err != nil {
		return "", fmt.Errorf("build %s (%s): %w", program, version, err)
	}
	return binary, nil
}

func run(ctx context.Context, name string, args ...string) error {
	if out, err := exec.CommandContext(ctx, name, args...).CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, out)
	}
	return nil
}
