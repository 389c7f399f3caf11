package neo4jdb

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/neo4j/neo4j-go-driver/v5/neo4j"

	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

// patience is how long a failing read is repeated: enough for a server to restart.
const patience = 90 * time.Second

// A Failure classes an Error by what the caller can do about it.
type Failure int

// The classes.
const (
	Refused     Failure = iota // the same statement will fail again
	Unreachable                // the server or the database is away, perhaps not for long
	Contended                  // another transaction got in the way
	TooBig                     // the transaction ran out of memory or time
	Denied                     // the login, a privilege or a read-only database; no statement of this kind will pass
)

// An Error is a failure of the server or of the connection, in words that say how to mend it.
type Error struct {
	Failure Failure
	Code    string // Neo4j's, if the server answered
	// Blockage is set if a Transaction gave up waiting for a lock.
	Blockage *Blockage
	message  string // what went wrong
	hint     string
	cause    error
}

// Explain returns what the user is told.
func (e *Error) Explain() *usererror.Error { return usererror.New(e.message, e.hint) }

func (e *Error) Error() string { return e.Explain().Error() }
func (e *Error) Unwrap() error { return e.cause }

// Failed reports whether err is an Error of one of these classes.
func Failed(err error, classes ...Failure) bool {
	var failure *Error
	if errors.As(err, &failure) {
		for _, class := range classes {
			if failure.Failure == class {
				return true
			}
		}
	}
	return false
}

// ViolatesConstraint reports whether a constraint refused a write.
func ViolatesConstraint(err error) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && strings.Contains(failure.Code, "Constraint")
}

// Retry repeats work while the server is away or another transaction gets in the way.
func Retry(ctx context.Context, work func() error) error {
	warned := false
	pauses := &backoff.ExponentialBackOff{InitialInterval: 50 * time.Millisecond, Multiplier: 2, RandomizationFactor: 0.3, MaxInterval: 3 * time.Second}
	var failingSince time.Time
	_, err := backoff.Retry(ctx, func() (struct{}, error) {
		err := work()
		if err != nil && failingSince.IsZero() {
			failingSince = time.Now()
		}
		if err != nil && (!Failed(err, Unreachable, Contended) || time.Since(failingSince) > patience) {
			return struct{}{}, backoff.Permanent(err)
		}
		if Failed(err, Unreachable) && !warned {
			warned = true
			slog.Warn("Neo4j failed; trying again", "for", patience, "error", err)
		}
		return struct{}{}, err
	}, backoff.WithBackOff(pauses), backoff.WithMaxElapsedTime(0))
	return err
}

// RetryUnreachable repeats work only while the server is away.
func RetryUnreachable(ctx context.Context, work func() error) (failure error) {
	err := Retry(ctx, func() error {
		if failure = work(); Failed(failure, Unreachable) {
			return failure
		}
		return nil
	})
	return cmp.Or(err, failure)
}

// Contention returns an Error that says that work came to nothing, and may succeed later.
func Contention(message string) error { return &Error{Failure: Contended, message: message} }

func (db *Database) unreachable(cause error) *Error {
	hint := "start it, or correct " + db.names.URL
	if isBadCertificate(cause) {
		hint = "set " + db.names.CAFile + " to the authority that signed its certificate, " +
			"and use a name that the certificate holds"
	}
	message := fmt.Sprintf("cannot reach Neo4j at %s (%s)", db.url, oneLine(cause.Error()))
	return &Error{Failure: Unreachable, cause: cause, message: message, hint: hint}
}

// explain turns a driver's error into an Error.
func (db *Database) explain(ctx context.Context, err error) error {
	var answer *neo4j.Neo4jError
	var lost *neo4j.ConnectivityError
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.As(err, &answer):
		failure, hint := classify(answer, db.names)
		message := fmt.Sprintf("Neo4j answered %s (%.300s)", answer.Title(), oneLine(answer.Msg))
		return &Error{Failure: failure, Code: answer.Code, cause: err, message: message, hint: hint}
	case errors.As(err, &lost):
		return db.unreachable(lost.Inner)
	case neo4j.IsUsageError(err):
		return &Error{Failure: Refused, cause: err, message: "use the Neo4j driver: " + oneLine(err.Error())}
	}
	return db.unreachable(err)
}

func classify(answer *neo4j.Neo4jError, names config.Names) (_ Failure, hint string) {
	switch answer.Title() {
	case "Unauthorized", "AuthenticationRateLimit", "CredentialsExpired":
		return Denied, "correct " + names.User + " and " + names.Password
	case "DatabaseNotFound":
		return Denied, "correct " + names.Database
	case "Forbidden":
		return Denied, "`coldgraph doctor` prints the privileges to grant"
	case "ForbiddenOnReadOnlyDatabase", "WriteOnReadOnlyAccessDatabase":
		return Denied, "deleting and restoring need a database that takes writes"
	case "MemoryPoolOutOfMemoryError", "TransactionMemoryLimit", "TransactionOutOfMemoryError", "OutOfMemoryError",
		"TransactionTimedOut", "TransactionTimedOutClientConfiguration":
		return TooBig, ""
	case "DeadlockDetected", "EntityNotFound", "LockAcquisitionTimeout", "LockClientStopped", "Terminated", "Outdated":
		return Contended, ""
	}
	if answer.IsRetriable() {
		return Unreachable, ""
	}
	return Refused, ""
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
