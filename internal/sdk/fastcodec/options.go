package fastcodec

import "fmt"

// Options tune the decoder. The zero value changes nothing but the speed.
type Options struct {
	// SkipManagedFields leaves metadata.managedFields unset on every object that the client returns.
	// The Extract functions then find nothing, and applying what they return removes the manager's
	// fields: ssa.Extract fails instead. An Update of such an object leaves the stored managedFields alone.
	SkipManagedFields bool

	// OnDecodeError, if set, is told of each object in a list or a watch that does not decode, and the
	// rest go on. It may be called from several goroutines. Without it, one such object fails the call,
	// and so stops an informer.
	//
	// A list leaves the object out. A watch sends a bookmark in its place or, for its deletion, just its
	// metadata. So an informer keeps the last good version until it lists again, and then reports the
	// object deleted though it still exists: read from the server before acting on that.
	OnDecodeError func(*DecodeError)
}

// DecodeError names an object that does not decode.
type DecodeError struct {
	Kind, Namespace, Name string
	// Err is the cause.
	Err error
}

func (e *DecodeError) Error() string {
	name := e.Name
	if e.Namespace != "" {
		name = e.Namespace + "/" + name
	}
	return fmt.Sprintf("decode %s %q: %v", e.Kind, name, e.Err)
}

func (e *DecodeError) Unwrap() error { return e.Err }
