package hostrules

import "context"

type uncachedKey struct{}

// Uncached returns a context whose reads want the server's own answer.
func Uncached(ctx context.Context) context.Context {
	return context.WithValue(ctx, uncachedKey{}, true)
}

// IsUncached says whether a read wants the server's own answer.
func IsUncached(ctx context.Context) bool { return ctx.Value(uncachedKey{}) != nil }
