// Package elastic keeps an archive in Elasticsearch or OpenSearch. It alone talks to that server.
package elastic

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/elastic/elastic-transport-go/v8/elastictransport"
	"github.com/elastic/go-elasticsearch/v8/esapi"
	"github.com/tidwall/gjson"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/config"
)

const (
	connectLimit = 5 * time.Second
	requestLimit = 2 * time.Minute
)

// An Archive is the set of indices under one prefix. It is safe for concurrent use.
type Archive struct {
	Server Server

	settings  config.Elasticsearch
	transport *elastictransport.Client
	pool      *http.Transport

	shelves  sync.Map   // a *shelf for each format.Shelf
	shelving sync.Map   // a *sync.Mutex for each name in lower case
	listing  sync.Mutex // of an index in the ledger

	oversized oversized
}

var _ archival.Archive = (*Archive)(nil)

// Connect checks that the cluster answers, and writes nothing. It tries each URL once, so that a wrong setting is
// reported in seconds; later calls wait out a restart.
func Connect(ctx context.Context, settings config.Elasticsearch) (*Archive, error) {
	a := &Archive{settings: settings}
	if err := a.open(); err != nil {
		return nil, err
	}
	var err error
	for range settings.URL {
		if a.Server, err = a.identify(ctx); !Transient(err) {
			break
		}
	}
	if err != nil {
		a.Close()
		return nil, err
	}
	return a, nil
}

func (a *Archive) open() error {
	authorities, err := config.Authorities(a.settings.Names().CAFile, a.settings.CAFile)
	if err != nil {
		return err
	}
	var urls []*url.URL
	for _, text := range a.settings.URL {
		parsed, err := url.Parse(text)
		if err != nil {
			return fmt.Errorf("read %s: %w", a.settings.Names().URL, err)
		}
		urls = append(urls, parsed)
	}
	a.pool = &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: connectLimit}).DialContext,
		TLSClientConfig:     &tls.Config{RootCAs: authorities, MinVersion: tls.VersionTLS12},
		TLSHandshakeTimeout: connectLimit,
		MaxIdleConnsPerHost: 32,
		IdleConnTimeout:     time.Minute,
		DisableCompression:  true, // gzip makes an export a third slower
	}
	// The transport's own retry would repeat a scroll page, which answers with the next one.
	a.transport, err = elastictransport.NewClient(
		elastictransport.WithURLs(urls...), elastictransport.WithTransport(a.pool), elastictransport.WithDisableRetry(),
		elastictransport.WithUserAgent("coldgraph"), elastictransport.WithAPIKey(string(a.settings.APIKey)),
		elastictransport.WithBasicAuth(a.settings.User, string(a.settings.Password)),
	)
	if err != nil {
		return fmt.Errorf("set up the Elasticsearch client: %w", err)
	}
	return nil
}

// Names gives the prefix, from which the names of all indices follow.
func (a *Archive) Names() format.Names { return format.Names(a.settings.Prefix) }

// Close drops the idle connections.
func (a *Archive) Close() { a.pool.CloseIdleConnections() }

// buffers take in answers, whose length the server does not state beforehand.
var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// once sends a request without a retry. The answer is not validated: gjson reads what it is asked for.
func (a *Archive) once(ctx context.Context, request esapi.Request) (gjson.Result, error) {
	limited, cancel := context.WithTimeout(ctx, requestLimit)
	defer cancel()
	body, _ := buffers.Get().(*bytes.Buffer)
	defer buffers.Put(body)
	body.Reset()
	response, err := request.Do(limited, fencedTransport{a.transport})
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
		return gjson.Result{}, a.refusal(response.StatusCode, gjson.Get(body.String(), "error"))
	}
	return gjson.Parse(body.String()), nil
}

// call sends a request that may safely be repeated, until it succeeds or fails for good.
func (a *Archive) call(ctx context.Context, request func() esapi.Request) (answer gjson.Result, err error) {
	err = Retry(ctx, func() error {
		answer, err = a.once(ctx, request())
		return err
	})
	return answer, err
}

type object = map[string]any

// jsonBody encodes a request that this package built, which cannot fail.
func jsonBody(request any) io.Reader {
	text, err := json.Marshal(request)
	if err != nil {
		panic(err)
	}
	return bytes.NewReader(text)
}
