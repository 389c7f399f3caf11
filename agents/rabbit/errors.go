package rabbit

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

// ErrRefused matches, by errors.Is, the failure of a Publish that the broker has answered with a no: the queue is full,
// or the user may not write to it. Any other failure is an outage of the broker.
var ErrRefused = errors.New("the broker refused the message")

var errNotConfirmed = errors.New("it did not confirm the message")

// A refusal makes an error match ErrRefused, and leaves its text as it is.
type refusal struct{ error }

func (r refusal) Unwrap() []error { return []error{r.error, ErrRefused} }

// unreadableURL refuses amqp.url. It leaves out the parser's error, which may hold the password.
func unreadableURL() error {
	return usererror.Invalid("amqp.url", "the AMQP client cannot read it",
		"write it as amqp://user:password@host:5672/vhost")
}

// explain adds the broker's address and a hint to the cause of a failure.
func explain(settings config.AMQP, cause error) error {
	return &usererror.Error{
		Cause: fmt.Sprintf("cannot use the broker at %s (%v)", Address(settings), cause),
		Hint:  hintFor(cause),
		Err:   cause,
	}
}

func hintFor(cause error) string {
	switch {
	case errors.Is(cause, amqp.ErrCredentials):
		return "correct the user and the password in amqp.url"
	case errors.Is(cause, amqp.ErrVhost), hasReplyCode(cause, amqp.NotAllowed):
		return "correct the virtual host at the end of amqp.url, or give the user access to it"
	case hasReplyCode(cause, amqp.AccessRefused):
		return "let the user configure, write and read the exchange and the queues"
	case errors.As(cause, new(*tls.CertificateVerificationError)):
		return "set amqp.ca_file to the authority that signed its certificate, " +
			"and use a name that the certificate holds"
	case errors.As(cause, new(tls.RecordHeaderError)):
		return "use amqps:// with the broker's TLS port, which is usually 5671"
	case errors.Is(cause, errNotConfirmed):
		return "check whether that queue is at its length limit, and whether the user may write to the exchange"
	case errors.Is(cause, errNoAnswer), errors.Is(cause, context.DeadlineExceeded):
		return "check amqp.url, and whether the broker has a memory or disk alarm"
	default:
		return "start it, or correct amqp.url"
	}
}

// hasReplyCode reports whether err is the broker's refusal with an AMQP reply code.
func hasReplyCode(err error, code int) bool {
	refusal, ok := errors.AsType[*amqp.Error](err)
	return ok && refusal.Code == code
}
