package elastic

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/elastic/go-elasticsearch/v8/esapi"
	"github.com/tidwall/gjson"

	"github.com/coldgraph/coldgraph/internal/usererror"
)

const (
	productElasticsearch = "Elasticsearch"
	productOpenSearch    = "OpenSearch"
)

// A Server is a product and its version. All that differs between them is in this file.
type Server struct {
	Product      string // Elasticsearch or OpenSearch
	Version      string
	Major, Minor int
}

func (s Server) String() string { return s.Product + " " + s.Version }

// TestedVersions names the versions for which Tested is true.
const TestedVersions = "Elasticsearch 6.8, 7.17, 8.19 and 9.1, and OpenSearch 2.19"

// Tested reports whether coldgraph's tests run on this version.
func (s Server) Tested() bool {
	type version struct{ major, minor int }
	tested := map[string][]version{
		productElasticsearch: {{6, 8}, {7, 17}, {8, 19}, {9, 1}},
		productOpenSearch:    {{2, 19}},
	}
	return slices.Contains(tested[s.Product], version{s.Major, s.Minor})
}

// identify asks the server what it is, and refuses one that is too old.
func (a *Archive) identify(ctx context.Context) (Server, error) {
	ctx, cancel := a.withConnectTimeout(ctx)
	defer cancel()
	answer, err := a.once(ctx, esapi.NodesInfoRequest{
		NodeID:     []string{"_local"},
		FilterPath: []string{"nodes.*.version", "nodes.*.build_*"},
	})
	if errors.Is(err, io.EOF) && strings.HasPrefix(a.settings.URL[0], "http:") { // a port with TLS just hangs up
		return Server{}, usererror.WithHint(err, "if it has TLS, as a new server has, write https://")
	}
	if err != nil && !hasStatus(err, http.StatusNotFound) {
		return Server{}, err
	}

	node := answer.Get("nodes.*")
	server := Server{Product: productElasticsearch, Version: node.Get("version").Str}
	if _, err := fmt.Sscanf(server.Version, "%d.%d", &server.Major, &server.Minor); err != nil {
		cause := fmt.Sprintf("what answers at %s is not Elasticsearch", strings.Join(a.settings.URL, ", "))
		return Server{}, usererror.New(cause, "correct "+a.settings.Names().URL)
	}
	if node.Get("build_type").Exists() && !node.Get("build_flavor").Exists() {
		server.Product = productOpenSearch
	}
	if server.isElasticsearchBefore(6, 8) {
		cause := fmt.Sprintf("%s is too old: the lease needs the compare-and-set writes of 6.8", server)
		return Server{}, usererror.New(cause, "upgrade it")
	}
	return server, nil
}

func (s Server) isElasticsearchBefore(major, minor int) bool {
	return s.Product == productElasticsearch && (s.Major < major || (s.Major == major && s.Minor < minor))
}

// hasTypes reports whether mappings and bulk actions need a document type.
func (s Server) hasTypes() bool { return s.isElasticsearchBefore(7, 0) }

// chargesRequestsTwice reports whether the breaker for requests in flight counts each byte twice by default.
func (s Server) chargesRequestsTwice() bool { return !s.isElasticsearchBefore(7, 0) }

// typed puts a mapping under a document type, if the server needs one.
func (s Server) typed(mapping object) object {
	if s.hasTypes() {
		return object{"_doc": mapping}
	}
	return mapping
}

// untyped returns the one mapping of an index, whatever its document type is called.
func (s Server) untyped(mappings gjson.Result) gjson.Result {
	if s.hasTypes() {
		return mappings.Get("*")
	}
	return mappings
}

// createAction opens a bulk line; the index's name comes next.
func (s Server) createAction() string {
	if s.hasTypes() {
		return `{"create":{"_type":"_doc","_index":"`
	}
	return `{"create":{"_index":"`
}

// monthlyHistogram is an aggregation that counts documents by the months of a time zone.
func (s Server) monthlyHistogram(field fieldName, zone string) object {
	interval := "calendar_interval"
	if s.isElasticsearchBefore(7, 2) {
		interval = "interval"
	}
	return object{"date_histogram": object{"field": field, interval: "month", "time_zone": zone, "min_doc_count": 1}}
}
