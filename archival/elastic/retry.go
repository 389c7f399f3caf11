package elastic

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// retryTimeout is how long a failing call is repeated: enough for a node to restart. Only tests change it.
var retryTimeout = 90 * time.Second

// briefOutage is how long an index that was just created may be unavailable. That is normal, and is not reported.
const briefOutage = 2 * time.Second

// Transient reports whether the same call may succeed if it is made again.
func Transient(err error) bool {
	var classified interface{ transient() bool }
	return errors.As(err, &classified) && classified.transient()
}

// retry repeats work while its error is Transient, with growing pauses, for up to retryTimeout.
func retry(ctx context.Context, work func() error) error {
	firstErr := work()
	if !Transient(firstErr) {
		return firstErr
	}
	warning := time.AfterFunc(briefOutage, func() {
		slog.Warn("Elasticsearch failed; trying again", "for", retryTimeout, "error", firstErr)
	})
	defer warning.Stop()

	pauses := &backoff.ExponentialBackOff{
		InitialInterval:     100 * time.Millisecond,
		Multiplier:          2,
		RandomizationFactor: 0.3,
		MaxInterval:         3 * time.Second,
	}
	attempt := func() (struct{}, error) {
		err := work()
		if err != nil && !Transient(err) {
			err = backoff.Permanent(err)
		}
		return struct{}{}, err
	}
	_, err := backoff.Retry(ctx, attempt, backoff.WithBackOff(pauses), backoff.WithMaxElapsedTime(retryTimeout))
	return err
}

// tryEachURL is retry for a caller that will not wait. It makes one attempt for each URL, which the transport takes in
// turn.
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
