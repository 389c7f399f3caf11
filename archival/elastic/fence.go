package elastic

import (
	"io"
	"net/http"

	"github.com/elastic/go-elasticsearch/v8/esapi"

	"github.com/coldgraph/coldgraph/archival"
)

// A fencedTransport sends a body only while the write permit of its context agrees.
type fencedTransport struct{ esapi.Transport }

func (t fencedTransport) Perform(request *http.Request) (*http.Response, error) {
	if permit := archival.WritePermit(request.Context()); permit != nil && request.ContentLength > 0 {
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
