package neo4jdb

import (
	"context"

	"github.com/coldgraph/coldgraph/internal/retry"
)

var retryPolicy = retry.Policy{
	Server:    "Neo4j",
	Timeout:   retry.Timeout,
	IsPassing: func(err error) bool { return Failed(err, Unreachable, Contended) },
	IsOutage:  func(err error) bool { return Failed(err, Unreachable) },
}

// Retry repeats work while it fails as Unreachable or Contended, for retry.Timeout in each outage.
func Retry(ctx context.Context, work func() error) error { return retryPolicy.Do(ctx, work) }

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
