package neo4jdb

import (
	"context"
	"log/slog"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// retryTimeout is how long failing work is repeated: enough for a server to restart.
const retryTimeout = 90 * time.Second

// Retry repeats work while it fails as Unreachable or Contended. It gives up retryTimeout after the first failure.
func Retry(ctx context.Context, work func() error) error {
	var firstFailure time.Time
	warned := false
	attempt := func() error {
		err := work()
		if err == nil {
			return nil
		}
		if firstFailure.IsZero() {
			firstFailure = time.Now()
		}
		if !Failed(err, Unreachable, Contended) || time.Since(firstFailure) > retryTimeout {
			return backoff.Permanent(err)
		}
		if Failed(err, Unreachable) && !warned {
			warned = true
			slog.Warn("Neo4j failed; trying again", "for", retryTimeout, "error", err)
		}
		return err
	}
	pauses := &backoff.ExponentialBackOff{
		InitialInterval:     50 * time.Millisecond,
		Multiplier:          2,
		RandomizationFactor: 0.3,
		MaxInterval:         3 * time.Second,
	}
	// The library's own time limit is off, since it would count from the start of the first attempt.
	_, err := backoff.Retry(ctx, func() (struct{}, error) { return struct{}{}, attempt() },
		backoff.WithBackOff(pauses), backoff.WithMaxElapsedTime(0))
	return err
}

// RetryUnreachable repeats work only while the server is away.
func RetryUnreachable(ctx context.Context, work func() error) error {
	var last error
	err := Retry(ctx, func() error {
		last = work()
		if Failed(last, Unreachable) {
			return last
		}
		return nil // This ends the retries, whether work has succeeded or not.
	})
	if err != nil {
		return err
	}
	return last
}
