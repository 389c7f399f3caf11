package elastic

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/tidwall/gjson"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

// patience is how long a failing call is repeated: enough for a node to restart. Only tests change it.
var patience = 90 * time.Second

// Retry repeats work while its error is Transient.
func Retry(ctx context.Context, work func() error) error {
	err := work()
	if !Transient(err) {
		return err
	}
	// An index that was just created is away for a moment, which is no news.
	first := err
	defer time.AfterFunc(2*time.Second, func() { slog.Warn("Elasticsearch failed; trying again", "for", patience, "error", first) }).Stop()
	pauses := &backoff.ExponentialBackOff{InitialInterval: 100 * time.Millisecond, Multiplier: 2, RandomizationFactor: 0.3, MaxInterval: 3 * time.Second}
	_, err = backoff.Retry(ctx, func() (struct{}, error) {
		err := work()
		if err != nil && !Transient(err) {
			err = backoff.Permanent(err)
		}
		return struct{}{}, err
	}, backoff.WithBackOff(pauses), backoff.WithMaxElapsedTime(patience))
	return err
}

// Transient reports whether the same call may succeed if it is made again.
func Transient(err error) bool {
	var transient interface{ transient() bool }
	return errors.As(err, &transient) && transient.transient()
}

type unreachableError struct {
	urls  []string
	names config.Names
	cause error
}

func (e *unreachableError) Unwrap() error { return e.cause }

func (e *unreachableError) transient() bool {
	return !errors.As(e.cause, new(*tls.CertificateVerificationError)) && !errors.As(e.cause, new(tls.RecordHeaderError))
}

func (e *unreachableError) Error() string { return e.Explain().Error() }

// Explain returns what the user is told.
func (e *unreachableError) Explain() *usererror.Error {
	hint := "start it, or correct " + e.names.URL
	switch {
	case errors.As(e.cause, new(*tls.CertificateVerificationError)):
		hint = "set " + e.names.CAFile + " to the authority that signed its certificate, " +
			"and use a name that the certificate holds"
	case errors.As(e.cause, new(tls.RecordHeaderError)):
		hint = "that port has no TLS, so write " + e.names.URL + " with http://, or correct the port"
	}
	cause := fmt.Sprintf("cannot reach Elasticsearch at %s (%v)", strings.Join(e.urls, ", "), e.cause)
	return usererror.New(cause, hint)
}

func (a *Archive) unreachable(cause error) error {
	return &unreachableError{urls: a.settings.URL, names: a.settings.Names(), cause: cause}
}

// A RefusalError is an error status from the server, for a request or for one item of it.
type RefusalError struct {
	Status       int
	Type, Reason string

	// settings are those of the cluster that refused. They decide what the hint names.
	settings config.Elasticsearch
}

func (a *Archive) refusal(status int, answer gjson.Result) *RefusalError {
	if cause := answer.Get("root_cause.0"); cause.Exists() {
		answer = cause
	}
	reason := answer.Get("reason").Str
	if cause := answer.Get("caused_by.reason"); cause.Exists() {
		reason += ": " + cause.Str
	}
	if reason == "" {
		reason = http.StatusText(status)
	}
	return &RefusalError{
		Status:   status,
		Type:     answer.Get("type").Str,
		Reason:   strings.Join(strings.Fields(reason), " "),
		settings: a.settings,
	}
}

// Is makes a 400 match archival.ErrInvalidRequest.
func (e *RefusalError) Is(target error) bool {
	return target == archival.ErrInvalidRequest && e.Status == http.StatusBadRequest
}

// blocked is what a full disk looks like. Waiting does not mend it, unlike a cluster that is still starting.
func (e *RefusalError) blocked() bool {
	return e.Type == "cluster_block_exception" && e.Status != http.StatusServiceUnavailable
}

func (e *RefusalError) transient() bool {
	return e.Type == "search_context_missing_exception" || (!e.blocked() && (e.Status == http.StatusTooManyRequests || e.Status >= 500))
}

func (e *RefusalError) Error() string { return e.Explain().Error() }

// Explain returns what the user is told. The doctor checks only the archive's cluster, so no hint for another names it.
func (e *RefusalError) Explain() *usererror.Error {
	switch {
	case e.blocked():
		return usererror.New(fmt.Sprintf("Elasticsearch blocks the archive (%.300s)", e.Reason),
			"if its disk is full, free some, and then run the same command")

	case e.Status == http.StatusUnauthorized:
		names := e.settings.Names()
		hint := "correct " + names.User + " and " + names.Password
		if names.APIKey != "" {
			hint += ", or " + names.APIKey
		}
		return usererror.New("Elasticsearch refused the login", hint)

	case e.Status == http.StatusForbidden:
		hint := "`coldgraph doctor` prints the privileges to grant"
		if e.settings.FromFlags() {
			hint = "grant monitor on the cluster, and read and view_index_metadata on the indices"
		}
		return usererror.New(fmt.Sprintf("Elasticsearch denied a request (%.300s)", e.Reason), hint)
	}
	reason := e.Reason
	if e.Type != "" {
		reason = e.Type + ": " + reason
	}
	cause := fmt.Sprintf("Elasticsearch answered %d (%.300s)", e.Status, reason)
	if e.settings.FromFlags() {
		return usererror.New(cause, "")
	}
	return usererror.New(cause, "`coldgraph doctor` checks the cluster")
}

func hasStatus(err error, status int) bool {
	var refused *RefusalError
	return errors.As(err, &refused) && refused.Status == status
}

func hasType(err error, name string) bool {
	var refused *RefusalError
	return errors.As(err, &refused) && refused.Type == name
}

func isMissingIndex(err error) bool { return hasType(err, "index_not_found_exception") }

// A partialError is a 200 that does not hold the whole answer.
type partialError string

func (partialError) transient() bool { return true }

func (e partialError) Error() string { return e.Explain().Error() }

// Explain returns what the user is told.
func (e partialError) Explain() *usererror.Error {
	return usererror.New("Elasticsearch gave a partial answer ("+string(e)+")",
		"bring every shard of the archive back, and try again")
}

// whole checks that every shard took part in a search.
func (a *Archive) whole(answer gjson.Result) error {
	total, successful := answer.Get("_shards.total"), answer.Get("_shards.successful")
	switch tripped := answer.Get("_shards").Get(`failures.#(reason.type=="` + breakerException + `").reason`); {
	case tripped.Exists():
		return a.refusal(http.StatusTooManyRequests, tripped)
	case answer.Get("timed_out").Bool():
		return partialError("the search timed out")
	case !total.Exists() || total.Int() != successful.Int():
		return partialError(fmt.Sprintf("%d of %d shards answered", successful.Int(), total.Int()))
	}
	return nil
}
