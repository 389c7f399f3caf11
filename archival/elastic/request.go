package elastic

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net/http"
	"sync"

	"github.com/elastic/go-elasticsearch/v8/esapi"
	"github.com/tidwall/gjson"
)

// An object is a JSON object in a request.
type object = map[string]any

// with returns a copy of base that also has the members of more.
func with(base, more object) object {
	joined := make(object, len(base)+len(more))
	maps.Copy(joined, base)
	maps.Copy(joined, more)
	return joined
}

// jsonBody encodes a request that this package built, which cannot fail.
func jsonBody(request any) io.Reader {
	text, err := json.Marshal(request)
	if err != nil {
		panic(err)
	}
	return bytes.NewReader(text)
}

// A rawRequest calls an API that the client library lacks.
type rawRequest struct {
	method, path string
	body         io.Reader // JSON, or nil
}

func getRequest(path string) rawRequest { return rawRequest{method: http.MethodGet, path: path} }

func (r rawRequest) Do(ctx context.Context, transport esapi.Transport) (*esapi.Response, error) {
	request, err := http.NewRequestWithContext(ctx, r.method, "/"+r.path, r.body)
	if err != nil {
		return nil, err
	}
	if r.body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	response, err := transport.Perform(request) //nolint:bodyclose // once closes it
	if err != nil {
		return nil, err
	}
	return &esapi.Response{StatusCode: response.StatusCode, Header: response.Header, Body: response.Body}, nil
}

// answerBuffers are reused, because the server does not state an answer's length and a new buffer grows by copying.
var answerBuffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// once sends a request without a retry. The answer is not validated: gjson reads only what it is asked for.
func (a *Archive) once(ctx context.Context, request esapi.Request) (gjson.Result, error) {
	limited, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	body, _ := answerBuffers.Get().(*bytes.Buffer)
	defer answerBuffers.Put(body)
	body.Reset()

	response, err := request.Do(limited, permitTransport{a.transport})
	if err == nil {
		_, err = body.ReadFrom(response.Body)
		_ = response.Body.Close()
	}
	switch {
	case ctx.Err() != nil:
		return gjson.Result{}, context.Cause(ctx)
	case err != nil:
		return gjson.Result{}, a.unreachable(err)
	case response.IsError():
		return gjson.Result{}, a.decodeHTTPError(response.StatusCode, gjson.Get(body.String(), "error"))
	}
	return gjson.Parse(body.String()), nil
}

// call sends a request that may safely be repeated, until it succeeds or fails for good. It builds the request anew
// for each attempt, because sending uses up the body.
func (a *Archive) call(ctx context.Context, build func() esapi.Request) (answer gjson.Result, err error) {
	err = withRetries(ctx, func() error {
		answer, err = a.once(ctx, build())
		return err
	})
	return answer, err
}

// withConnectTimeout limits a context to a few seconds, after which the server counts as unreachable.
func (a *Archive) withConnectTimeout(ctx context.Context) (context.Context, context.CancelFunc) {
	silent := a.unreachable(errors.New("no answer in " + connectTimeout.String()))
	return context.WithTimeoutCause(ctx, connectTimeout, silent)
}
