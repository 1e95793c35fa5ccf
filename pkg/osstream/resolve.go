// Package osstream decides which OS image stream a pool runs, reads RHCOS versions, hashes machine
// configuration and looks up boot images. It takes plain values and makes no API call.
package osstream

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/blang/semver/v4"
)

// The streams.
const (
	RHEL9  = "rhel-9"
	RHEL10 = "rhel-10"
	// CentOS10 is OKD's only stream. A pool gets it by asking for none.
	CentOS10 = "centos-10"
)

func streams() []string { return []string{RHEL9, RHEL10, CentOS10} }

// The errors that Resolve wraps.
var (
	ErrInvalidRelease    = errors.New("the release is not a semantic version")
	ErrUnknownStream     = errors.New("unknown stream")
	ErrReleaseTooOld     = errors.New("rhel-10 needs release 5.0 or later")
	ErrRuncUnsupported   = errors.New("rhel-10 does not ship runc, which the configuration asks for")
	ErrDowngrade         = errors.New("the pool's nodes run rhel-10 and cannot go back to rhel-9")
	ErrStreamUnavailable = errors.New("the cluster does not offer the stream")
)

// Request is what is known of a pool and its cluster. Only Release is required.
type Request struct {
	// Requested is the stream that the pool's spec asks for.
	Requested string
	// Observed is the stream that most of its nodes run, or last ran.
	Observed string
	// Rendered is the stream that it was last rendered with.
	Rendered string
	// Default is the cluster's default stream.
	Default string
	// Available are the cluster's streams. Empty means not known, which rules out none.
	Available []string
	// Release is the cluster's version, such as 5.0.1.
	Release string
	// UsesRunc says whether the pool's configuration asks for runc.
	UsesRunc bool
}

// Resolve returns the stream that a pool's new nodes should run: the first that is set of Requested,
// Observed, Rendered and Default, or else centos-10 on OKD, rhel-10 from release 5 on and rhel-9 before.
// With runc, a rhel-10 that is neither requested nor observed falls back to rhel-9. Before release 5,
// rhel-10 must be among the Available streams.
func Resolve(request Request) (string, error) {
	release, err := semver.Parse(request.Release)
	if err != nil {
		return "", fmt.Errorf("%w: %q: %w", ErrInvalidRelease, request.Release, err)
	}
	hasRHEL10 := release.Major >= 5

	fallback := cmp.Or(request.Rendered, request.Default)
	if fallback == "" && strings.Contains(request.Release, "okd") {
		fallback = CentOS10
	}
	if fallback == "" && hasRHEL10 {
		fallback = RHEL10
	}
	if fallback == "" || (fallback == RHEL10 && request.UsesRunc) {
		fallback = RHEL9
	}

	switch stream := cmp.Or(request.Requested, request.Observed, fallback); {
	case !slices.Contains(streams(), stream):
		return "", fmt.Errorf("%w %q: use %s or %s", ErrUnknownStream, stream, RHEL9, RHEL10)
	case stream == RHEL10 && !hasRHEL10 && !slices.Contains(request.Available, RHEL10):
		return "", fmt.Errorf("%w, and this is %s", ErrReleaseTooOld, request.Release)
	case stream == RHEL10 && request.UsesRunc:
		return "", ErrRuncUnsupported
	case stream == RHEL9 && request.Observed == RHEL10:
		return "", ErrDowngrade
	case len(request.Available) > 0 && !slices.Contains(request.Available, stream):
		return "", fmt.Errorf("%w %s: it has %s", ErrStreamUnavailable, stream, strings.Join(request.Available, ", "))
	default:
		return stream, nil
	}
}
