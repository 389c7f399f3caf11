package archival

import "context"

type permitKey struct{}

// WithWritePermit returns a context under which an Archive sends requests only while permit returns nil. It asks again
// for each piece of a request, so a process that was paused does not finish a write that it had begun. A refusal
// counts as a passing failure.
func WithWritePermit(ctx context.Context, permit func() error) context.Context {
	return context.WithValue(ctx, permitKey{}, permit)
}

// WritePermit returns what WithWritePermit was given, or nil.
func WritePermit(ctx context.Context) func() error {
	permit, _ := ctx.Value(permitKey{}).(func() error)
	return permit
}
