package elastic

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	"github.com/elastic/elastic-transport-go/v8/elastictransport"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/config"
)

const (
	connectTimeout = 5 * time.Second
	requestTimeout = 2 * time.Minute
)

// An Archive is the set of indices under one prefix. It is safe for concurrent use.
type Archive struct {
	Server Server

	settings  config.Elasticsearch
	transport *elastictransport.Client
	pool      *http.Transport

	ensured     sync.Map   // an *ensuredIndex for each format.IndexKey
	nameMutexes sync.Map   // a *sync.Mutex for each label or type, in lower case
	ledgerMutex sync.Mutex // lets one goroutine at a time add to the ledger
	unledgered  sync.Map   // the names of the indices that wait to be added to the ledger

	schemasMutex     sync.Mutex // lets one goroutine at a time create the index of the schemas
	hasSharedSchemas atomic.Bool

	recentRules recentRules
	oversized   oversizedDocuments
}

var _ archival.Archive = (*Archive)(nil)

// Connect checks that the cluster answers, and writes nothing. It tries each URL once, so that a wrong setting is
// reported in seconds; later calls wait out a restart.
func Connect(ctx context.Context, settings config.Elasticsearch) (*Archive, error) {
	a := &Archive{settings: settings}
	if err := a.setUpTransport(); err != nil {
		return nil, err
	}
	err := a.tryEachURL(func() (err error) {
		a.Server, err = a.identify(ctx)
		return err
	})
	if err != nil {
		a.Close()
		return nil, err
	}
	return a, nil
}

func (a *Archive) setUpTransport() error {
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
		DialContext:         (&net.Dialer{Timeout: connectTimeout}).DialContext,
		TLSClientConfig:     &tls.Config{RootCAs: authorities, MinVersion: tls.VersionTLS12},
		TLSHandshakeTimeout: connectTimeout,
		MaxIdleConnsPerHost: 32,
		IdleConnTimeout:     time.Minute,
		DisableCompression:  true, // gzip makes an export a third slower
	}
	a.transport, err = elastictransport.NewClient(
		elastictransport.WithURLs(urls...),
		elastictransport.WithTransport(a.pool),
		// The transport would repeat the request for a scroll's page, and the server would answer with the next page.
		elastictransport.WithDisableRetry(),
		elastictransport.WithUserAgent("coldgraph"),
		elastictransport.WithAPIKey(string(a.settings.APIKey)),
		elastictransport.WithBasicAuth(a.settings.User, string(a.settings.Password)),
	)
	if err != nil {
		return fmt.Errorf("set up the Elasticsearch client: %w", err)
	}
	return nil
}

// Close drops the idle connections.
func (a *Archive) Close() { a.pool.CloseIdleConnections() }
