// Package uncached lets a read ask to pass a cache by, through a client whose options have no way to say that.
package uncached

import "context"

type key struct{}

// Context returns one whose reads want the server's own answer.
func Context(ctx context.Context) context.Context { return context.WithValue(ctx, key{}, true) }

// IsAsked says whether a read wants the server's own answer.
func IsAsked(ctx context.Context) bool { return ctx.Value(key{}) != nil }
