package ironpool

import (
	"fmt"

	"k8s.io/client-go/rest"

	"github.com/ironpool-dev/ironpool/clientset/versioned"
	"github.com/ironpool-dev/ironpool/internal/sdk/builders"
	"github.com/ironpool-dev/ironpool/internal/sdk/fastcodec"
	"github.com/ironpool-dev/ironpool/internal/sdk/threeway"
)

// NewForConfig is versioned.NewForConfig with options. Its informers cost several times less CPU than client-go's, and
// its writes change only what the caller changed, also on a cluster that is newer than the program.
func NewForConfig(config *rest.Config, options ...Option) (versioned.Interface, error) {
	cs, err := versioned.NewForConfig(fastcodec.Tuned(config, options...))
	if err != nil {
		return nil, fmt.Errorf("make a clientset: %w", err)
	}
	return cs, nil
}

// Option tunes the decoder of a client or a cache. The packages operator and karpenter take the same ones.
type Option = fastcodec.Option

// SkipManagedFields leaves metadata.managedFields unset on every object that is returned, which saves CPU and memory.
// The Extract functions then fail with ErrNoManagedFields. An Update of such an object leaves the stored managedFields alone.
func SkipManagedFields() Option {
	return func(options *fastcodec.Options) { options.SkipManagedFields = true }
}

// OnDecodeError tells report of each object in a list or a watch that does not decode, and lets the rest go on.
// report may be called from several goroutines. Without it, one such object fails the call, and so stops an informer.
//
// A list leaves the object out. A watch sends a bookmark in its place or, for its deletion, just its
// metadata. So an informer keeps the last good version until it lists again, and then reports the
// object deleted though it still exists: read from the server before acting on that.
func OnDecodeError(report func(*DecodeError)) Option {
	return func(options *fastcodec.Options) { options.OnDecodeError = report }
}

// DecodeError has the Kind, Namespace and Name of an object that does not decode, and the cause as Err.
type DecodeError = fastcodec.DecodeError

var (
	// ErrAmbiguousEdit is wrapped when a write is refused because an entry of a list has a field that the Go type
	// lacks, and may have been either changed or replaced. The message says how to make the edit.
	ErrAmbiguousEdit = threeway.ErrAmbiguous
	// ErrNoManagedFields is wrapped when an Extract function gets a stored object that does not say who owns its fields.
	ErrNoManagedFields = builders.ErrNoManagedFields
	// ErrUnknownField is wrapped when an Extract function finds that the manager owns a field which the Go type lacks.
	ErrUnknownField = builders.ErrUnknownField
)
