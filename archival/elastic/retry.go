package elastic

import (
	"context"
	"errors"
	"time"

	"github.com/coldgraph/coldgraph/internal/retry"
)

// briefOutage is how long an index that was just created may be unavailable. That is normal, and is not reported.
const briefOutage = 2 * time.Second

// retryPolicy is changed only by tests.
var retryPolicy = retry.Policy{
	Server:    "Elasticsearch",
	Timeout:   retry.Timeout,
	IsPassing: Transient,
	IsOutage:  Transient,
	WarnAfter: briefOutage,
}

// Transient reports whether the same call may succeed if it is made again.
func Transient(err error) bool {
	var classified interface{ transient() bool }
	return errors.As(err, &classified) && classified.transient()
}

// withRetries repeats work while its error is Transient, for the policy's timeout in each outage.
func withRetries(ctx context.Context, work func() error) error { return retryPolicy.Do(ctx, work) }

// tryEachURL is withRetries for a caller that will not wait. It makes one attempt for each URL, which the transport
// takes in turn.
func (a *Archive) tryEachURL(work func() error) error {
	var err error
	for range a.settings.URL {
		err = work()
		if !Transient(err) {
			break
		}
	}
	return err
}
