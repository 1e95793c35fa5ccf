package fastcodec

import (
	"fmt"

	"github.com/ironpool-dev/ironpool/internal/sdk/fastjson"
)

// Options tune the decoder. The package ironpool documents them.
type Options struct {
	SkipManagedFields bool
	OnDecodeError     func(*DecodeError)
	// Decoders has the generated ones for other groups than ours, by group.
	Decoders map[string]fastjson.Root
}

// Option sets one of the Options.
type Option func(*Options)

// Gather returns the Options that some Option values set.
func Gather(options ...Option) Options {
	gathered := Options{Decoders: map[string]fastjson.Root{}}
	for _, set := range options {
		set(&gathered)
	}
	return gathered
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
