package elastic

import (
	"io"
	"net/http"

	"github.com/elastic/go-elasticsearch/v8/esapi"

	"github.com/coldgraph/coldgraph/archival"
)

// A permitTransport sends a request's body only while the write permit of its context agrees. See
// archival.WithWritePermit.
type permitTransport struct{ esapi.Transport }

func (t permitTransport) Perform(request *http.Request) (*http.Response, error) {
	permit := archival.WritePermit(request.Context())
	if permit != nil && request.ContentLength > 0 {
		request.Body = permitBody{request.Body, permit}
		request.GetBody = nil // or net/http could send a fresh copy of the body without asking
	}
	return t.Transport.Perform(request)
}

// A permitBody asks for the permit after each read, just before those bytes are sent.
type permitBody struct {
	io.ReadCloser
	permit func() error
}

func (b permitBody) Read(buffer []byte) (int, error) {
	n, err := b.ReadCloser.Read(buffer)
	if denied := b.permit(); n > 0 && denied != nil {
		return 0, denied
	}
	return n, err
}
