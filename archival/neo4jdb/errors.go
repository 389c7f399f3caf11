package neo4jdb

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/neo4j/neo4j-go-driver/v5/neo4j"

	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

// A Failure classes an Error by what the caller can do about it.
type Failure int

// The classes.
const (
	Refused     Failure = iota // the same statement will fail again
	Unreachable                // the server or the database is away, perhaps not for long
	Contended                  // another transaction got in the way, or a wait between statements used up the time
	TooBig                     // the transaction ran out of memory or time
	Denied                     // the login, a privilege or a read-only database; no statement of this kind will pass
)

// An Error is a failure of the server or of the connection, with a hint where one is known.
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

func (e *Error) timedOut() bool { return strings.Contains(e.Code, "TransactionTimedOut") }

// Failed reports whether err is an Error of one of these classes.
func Failed(err error, classes ...Failure) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && slices.Contains(classes, failure.Failure)
}

// ViolatesConstraint reports whether a constraint refused a write.
func ViolatesConstraint(err error) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && strings.Contains(failure.Code, "Constraint")
}

// Contention returns a Contended Error, which tells the caller that the same work may succeed later.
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

// explain turns a driver's error into an Error. If ctx has ended, it returns the cause of that instead.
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

// classify returns the class of a server's answer, and a hint if there is one.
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
