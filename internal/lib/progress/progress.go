// Package progress lets long work tell whoever waits for it how far it has got.
package progress

import "context"

// A Func is told which share of the work is done, from 0 to 1. It is called often, by the goroutine that works.
type Func func(done float64)

type key struct{}

// With returns a context whose work is reported to f.
func With(ctx context.Context, f Func) context.Context { return context.WithValue(ctx, key{}, f) }

// From returns what ctx's work is reported to, or nil.
func From(ctx context.Context) Func {
	f, _ := ctx.Value(key{}).(Func)
	return f
}

// Report says that done of total units are done.
func Report[N int | int64](ctx context.Context, done, total N) {
	if f := From(ctx); f != nil && total > 0 {
		f(min(float64(done)/float64(total), 1))
	}
}

// Part returns a context for the part of ctx's work that lies between two shares.
func Part(ctx context.Context, from, to float64) context.Context {
	f := From(ctx)
	if f == nil {
		return ctx
	}
	return With(ctx, func(done float64) { f(from + done*(to-from)) })
}
