package elastic

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

// The types of error that the server names in its answers, as far as they are told apart here.
const (
	apiNotAvailableException = "api_not_available_exception"
	breakerException         = "circuit_breaking_exception"
	clusterBlockException    = "cluster_block_exception"
	documentParsingException = "document_parsing_exception"
	indexExistsException     = "resource_already_exists_exception"
	indexNotFoundException   = "index_not_found_exception"
	mapperParsingException   = "mapper_parsing_exception"
	scrollLostException      = "search_context_missing_exception"
	unknownFieldException    = "strict_dynamic_mapping_exception"
	versionConflictException = "version_conflict_engine_exception"
)

// An unreachableError says that no answer came. It is transient unless the TLS settings are wrong.
type unreachableError struct {
	urls  []string
	names config.Names
	cause error
}

func (a *Archive) unreachable(cause error) error {
	return &unreachableError{urls: a.settings.URL, names: a.settings.Names(), cause: cause}
}

func (e *unreachableError) untrustedCertificate() bool {
	return errors.As(e.cause, new(*tls.CertificateVerificationError))
}

func (e *unreachableError) portLacksTLS() bool { return errors.As(e.cause, new(tls.RecordHeaderError)) }

func (e *unreachableError) transient() bool { return !e.untrustedCertificate() && !e.portLacksTLS() }

func (e *unreachableError) Is(target error) bool { return target == archival.ErrUnavailable }

func (e *unreachableError) Unwrap() error { return e.cause }

func (e *unreachableError) Error() string { return e.Explain().Error() }

// Explain returns what the user is told.
func (e *unreachableError) Explain() *usererror.Error {
	hint := "start it, or correct " + e.names.URL
	switch {
	case e.untrustedCertificate():
		hint = "set " + e.names.CAFile + " to the authority that signed its certificate, " +
			"and use a name that the certificate holds"
	case e.portLacksTLS():
		hint = "that port has no TLS, so write " + e.names.URL + " with http://, or correct the port"
	}
	cause := fmt.Sprintf("cannot reach Elasticsearch at %s (%v)", strings.Join(e.urls, ", "), e.cause)
	return usererror.New(cause, hint)
}

// An HTTPError is an error status from the server, for a request or for one item of it.
type HTTPError struct {
	Status       int
	Type, Reason string

	// memory is nil unless the server lacked memory and said how much.
	memory *memoryFigures
	// settings are those of the cluster that refused. They decide what the hint names.
	settings config.Elasticsearch
}

// decodeHTTPError decodes the error object of an answer, which may be absent.
func (a *Archive) decodeHTTPError(status int, stated gjson.Result) *HTTPError {
	if root := stated.Get("root_cause.0"); root.Exists() {
		stated = root
	}
	reason := stated.Get("reason").Str
	if cause := stated.Get("caused_by.reason"); cause.Exists() {
		reason += ": " + cause.Str
	}
	if reason == "" {
		reason = http.StatusText(status)
	}
	reason = strings.Join(strings.Fields(reason), " ")
	errorType := stated.Get("type").Str
	return &HTTPError{
		Status:   status,
		Type:     errorType,
		Reason:   reason,
		memory:   decodeMemoryFigures(errorType, reason),
		settings: a.settings,
	}
}

// Is matches archival.ErrUnavailable. An answer without a type counts too, since it comes from a proxy, not the server.
func (e *HTTPError) Is(target error) bool {
	return target == archival.ErrUnavailable && (e.transient() || e.Status == http.StatusUnauthorized || e.Type == "")
}

// blocked reports a block that waiting does not lift, as for a full disk. A cluster that is starting answers 503.
func (e *HTTPError) blocked() bool {
	return e.Type == clusterBlockException && e.Status != http.StatusServiceUnavailable
}

func (e *HTTPError) transient() bool {
	switch {
	case e.Type == scrollLostException:
		return true
	case e.blocked():
		return false
	}
	return e.Status == http.StatusTooManyRequests || e.Status >= http.StatusInternalServerError
}

func (e *HTTPError) Error() string { return e.Explain().Error() }

// Explain returns what the user is told. The doctor checks only the archive's cluster, so no hint for another names it.
func (e *HTTPError) Explain() *usererror.Error {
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
	refused, ok := errors.AsType[*HTTPError](err)
	return ok && refused.Status == status
}

func hasType(err error, errorType string) bool {
	refused, ok := errors.AsType[*HTTPError](err)
	return ok && refused.Type == errorType
}

// isDenied reports whether a login that works may not make a request. AWS answers 401 for an API that it withholds.
func isDenied(err error) bool {
	return hasStatus(err, http.StatusForbidden) || hasStatus(err, http.StatusUnauthorized)
}

func isMissingIndex(err error) bool { return hasType(err, indexNotFoundException) }

// A partialError is a 200 that does not hold the whole answer. It is transient.
type partialError string

func (partialError) transient() bool { return true }

func (partialError) Is(target error) bool { return target == archival.ErrUnavailable }

func (e partialError) Error() string { return e.Explain().Error() }

// Explain returns what the user is told.
func (e partialError) Explain() *usererror.Error {
	return usererror.New("Elasticsearch gave a partial answer ("+string(e)+")",
		"bring every shard of the archive back, and try again")
}
