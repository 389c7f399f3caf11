package elastic

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/elastic/go-elasticsearch/v8/esapi"
	"github.com/tidwall/gjson"

	"github.com/coldgraph/coldgraph/internal/usererror"
)

// A Server is a product and its version. All that differs between them is in this file.
type Server struct {
	Product      string // Elasticsearch or OpenSearch
	Version      string
	Major, Minor int
}

func (s Server) String() string { return s.Product + " " + s.Version }

func (a *Archive) identify(ctx context.Context) (Server, error) {
	silent := a.unreachable(errors.New("no answer in " + connectLimit.String()))
	ctx, cancel := context.WithTimeoutCause(ctx, connectLimit, silent)
	defer cancel()
	answer, err := a.once(ctx, esapi.NodesInfoRequest{NodeID: []string{"_local"}, FilterPath: []string{"nodes.*.version", "nodes.*.build_*"}})
	node := answer.Get("nodes.*")
	server := Server{Product: "Elasticsearch", Version: node.Get("version").Str}
	if errors.Is(err, io.EOF) && strings.HasPrefix(a.settings.URL[0], "http:") { // a port with TLS just hangs up
		return server, usererror.WithHint(err, "if it has TLS, as a new server has, write https://")
	}
	if err != nil && !hasStatus(err, 404) {
		return server, err
	}
	if _, err := fmt.Sscanf(server.Version, "%d.%d", &server.Major, &server.Minor); err != nil {
		cause := fmt.Sprintf("what answers at %s is not Elasticsearch", strings.Join(a.settings.URL, ", "))
		return server, usererror.New(cause, "correct "+a.settings.Names().URL)
	}
	if node.Get("build_type").Exists() && !node.Get("build_flavor").Exists() {
		server.Product = "OpenSearch"
	} else if server.Major < 6 || (server.Major == 6 && server.Minor < 8) {
		cause := fmt.Sprintf("%s is too old: the lease needs the compare-and-set writes of 6.8", server)
		return server, usererror.New(cause, "upgrade it")
	}
	return server, nil
}

// hasTypes reports whether mappings and bulk actions need a document type.
func (s Server) hasTypes() bool { return s.Product == "Elasticsearch" && s.Major == 6 }

// chargesRequestsTwice reports whether the breaker for requests in flight counts each byte twice by default.
func (s Server) chargesRequestsTwice() bool { return s.Product != "Elasticsearch" || s.Major > 6 }

func (s Server) mappings(mapping object) object {
	if s.hasTypes() {
		return object{"_doc": mapping}
	}
	return mapping
}

func (s Server) meta(mappings gjson.Result) gjson.Result { return s.untyped(mappings).Get("_meta") }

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

func (s Server) monthlyHistogram(field Field, zone string) object {
	interval := "calendar_interval"
	if s.Product == "Elasticsearch" && (s.Major == 6 || (s.Major == 7 && s.Minor < 2)) {
		interval = "interval"
	}
	return object{"date_histogram": object{"field": field, interval: "month", "time_zone": zone, "min_doc_count": 1}}
}
