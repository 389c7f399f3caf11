package docker

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"

	"github.com/containerd/errdefs"
	"github.com/docker/docker/client"

	"github.com/coldgraph/coldgraph/internal/usererror"
)

// unreachable says that the engine does not answer, with the hint that fits the cause.
func (e *Engine) unreachable(cause error) error {
	if e.contextErr != nil {
		return &usererror.Error{
			Cause: fmt.Sprintf("cannot use the Docker context %s (%v)", e.endpoint.context, e.contextErr),
			Hint:  otherEngineHint,
			Err:   cause,
		}
	}
	return &usererror.Error{
		Cause: fmt.Sprintf("cannot reach Docker at %s (%v)", e.Address(), cause),
		Hint:  e.endpoint.hintFor(cause),
		Err:   cause,
	}
}

const otherEngineHint = "choose another engine with `docker context use`, DOCKER_CONTEXT or snapshots.docker_host"

// hintFor says how to mend a failure to connect.
func (p endpoint) hintFor(cause error) string {
	untrusted := errors.As(cause, new(*tls.CertificateVerificationError))
	switch {
	case p.address.Scheme == "ssh":
		return "see that `docker --host " + p.host + " version` works for this user, and asks nothing"
	case errors.Is(cause, os.ErrPermission):
		return "let this user use the socket, as a member of its group"
	case p.context != "" && (untrusted || isTLSMismatch(cause)):
		return "give the context the engine's ca, cert and key with `docker context update`; " +
			"its certificate is always checked, and must hold the name that you use"
	case p.context != "":
		return "start it, or " + otherEngineHint
	case untrusted:
		return "put the authority that signed its certificate in $DOCKER_CERT_PATH/ca.pem, " +
			"and use a name that the certificate holds"
	case isTLSMismatch(cause):
		return "for an engine with TLS, and no other, set DOCKER_TLS_VERIFY=1 " +
			"and keep ca.pem and a cert.pem and key.pem that it accepts in $DOCKER_CERT_PATH"
	}
	return "start it, or correct snapshots.docker_host"
}

// isTLSMismatch reports whether only one side speaks TLS, or the engine refuses the client's certificate.
func isTLSMismatch(err error) bool {
	// crypto/tls reports an alert from the other side as this operation.
	if failure, ok := errors.AsType[*net.OpError](err); ok && failure.Op == "remote error" {
		return true
	}
	// An engine with TLS answers plain HTTP with the status 400.
	if errdefs.IsInvalidArgument(err) {
		return true
	}
	return errors.Is(err, http.ErrSchemeMismatch) || errors.As(err, new(tls.RecordHeaderError))
}

// explain names the operation that failed, unless the engine itself is unreachable. It returns nil for nil.
func (e *Engine) explain(operation string, err error) error {
	switch {
	case err == nil:
		return nil
	case client.IsErrConnectionFailed(err):
		return e.unreachable(err)
	}
	return usererror.Wrap(operation, err)
}
