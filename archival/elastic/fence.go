package elastic

import (
	"context"
	"io"
	"net/http"

	"github.com/elastic/go-elasticsearch/v8/esapi"
)

type permitKey struct{}

// Fenced returns a context whose requests are sent only while permit agrees. It is asked for each piece of a body, so a
// process that was paused does not finish a write that it had begun. A refusal is Transient.
func Fenced(ctx context.Context, permit func() error) context.Context {
	return context.WithValue(ctx, permitKey{}, permit)
}

type fencedTransport struct{ esapi.Transport }

func (t fencedTransport) Perform(request *http.Request) (*http.Response, error) {
	if permit, fenced := request.Context().Value(permitKey{}).(func() error); fenced && request.ContentLength > 0 {
		request.Body, request.GetBody = fencedBody{request.Body, permit}, nil
	}
	return t.Transport.Perform(request)
}

type fencedBody struct {
	io.ReadCloser
	permit func() error
}

func (b fencedBody) Read(piece []byte) (int, error) {
	n, err := b.ReadCloser.Read(piece)
	if refusal := b.permit(); n > 0 && refusal != nil {
		return 0, refusal
	}
	return n, err
}
