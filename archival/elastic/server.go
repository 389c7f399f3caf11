package elastic

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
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

	flavor string // of Elasticsearch's build
}

func (s Server) String() string { return s.Product + " " + s.Version }

// TestedVersions names the versions for which Tested is true.
const TestedVersions = "Elasticsearch 6.8, 7.17, 8.19 and 9.1, and OpenSearch 2.19 and 3.5"

// Tested reports whether coldgraph's tests run on this version.
func (s Server) Tested() bool {
	type version struct{ major, minor int }
	tested := map[string][]version{
		productElasticsearch: {{6, 8}, {7, 17}, {8, 19}, {9, 1}},
		productOpenSearch:    {{2, 19}, {3, 5}},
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
		return Server{}, explainUnsupported(err)
	}

	node := answer.Get("nodes.*")
	server := Server{
		Product: productElasticsearch,
		Version: node.Get("version").Str,
		flavor:  node.Get("build_flavor").Str,
	}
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

// explainUnsupported names the services that refuse the first request, and with which coldgraph cannot work.
func explainUnsupported(err error) error {
	refused, ok := errors.AsType[*HTTPError](err)
	switch {
	case ok && refused.Type == apiNotAvailableException:
		return usererror.New("this is Elastic Serverless, which lacks APIs that coldgraph needs",
			"use a hosted or self-managed cluster")
	case ok && refused.Status == http.StatusForbidden && refused.Type == "": // the server's own errors have a type
		explained := usererror.From(err)
		explained.Cause = "a gateway in front of Elasticsearch denied the request"
		explained.Hint = "coldgraph cannot sign requests for AWS's IAM, so on AWS use a user with a password, " +
			"under an access policy that lets it through"
		return explained
	}
	return err
}

func (s Server) isElasticsearchBefore(major, minor int) bool {
	return s.Product == productElasticsearch && s.isBefore(major, minor)
}

func (s Server) isOpenSearchFrom(major, minor int) bool {
	return s.Product == productOpenSearch && !s.isBefore(major, minor)
}

func (s Server) isBefore(major, minor int) bool {
	return s.Major < major || (s.Major == major && s.Minor < minor)
}

// IsOpenSearch reports whether the server is OpenSearch.
func (s Server) IsOpenSearch() bool { return s.Product == productOpenSearch }

// hasTypes reports whether mappings and bulk actions need a document type.
func (s Server) hasTypes() bool { return s.isElasticsearchBefore(7, 0) }

// chargesRequestsTwice reports whether the breaker for requests in flight counts each byte twice by default.
func (s Server) chargesRequestsTwice() bool { return !s.isElasticsearchBefore(7, 0) }

// retainsTranslog reports whether a shard may keep its writes in the translog for hours after a commit.
func (s Server) retainsTranslog() bool { return s.isElasticsearchBefore(7, 5) }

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

// bulkAction opens a bulk line for "create", "index" or "delete"; the index's name comes next.
func (s Server) bulkAction(action string) string {
	if s.hasTypes() {
		return `{"` + action + `":{"_type":"_doc","_index":"`
	}
	return `{"` + action + `":{"_index":"`
}

// putMapping adds to the mapping of an index.
func (s Server) putMapping(index string, mapping object) esapi.Request {
	path := url.PathEscape(index) + "/_mapping"
	if s.hasTypes() {
		path += "/_doc"
	}
	return rawRequest{method: http.MethodPut, path: path, body: jsonBody(mapping)}
}

// monthlyHistogram is an aggregation that counts documents by the months of a time zone.
func (s Server) monthlyHistogram(field fieldName, zone string) object {
	interval := "calendar_interval"
	if s.isElasticsearchBefore(7, 2) {
		interval = "interval"
	}
	return object{"date_histogram": object{"field": field, interval: "month", "time_zone": zone, "min_doc_count": 1}}
}

// readPreference sends reads to the primaries where a replica may lag: under OpenSearch's segment replication or remote
// store, a refresh returns before the replicas have its segments.
func (s Server) readPreference() string {
	if s.isOpenSearchFrom(2, 8) {
		return "_primary"
	}
	return ""
}

// hiddenIndicesToo is the expand_wildcards with which _cat lists every index. Older versions hide none.
func (s Server) hiddenIndicesToo() string {
	if s.isElasticsearchBefore(7, 7) {
		return ""
	}
	return "all"
}

// ismPath begins the paths of Index State Management. It is empty for a server that cannot have that plugin.
func (s Server) ismPath() string {
	switch {
	case s.IsOpenSearch():
		return "_plugins/_ism"
	case s.flavor == "oss": // Open Distro, the forerunner of OpenSearch
		return "_opendistro/_ism"
	}
	return ""
}

func (s Server) hasComposableTemplates() bool { return !s.isElasticsearchBefore(7, 8) }

// A mergeStyle says which parts of a template's mapping a request for a new index cannot replace.
type mergeStyle struct {
	keepsSourceFilters bool // the includes and excludes of _source
	keepsRouting       bool
	keepsFieldOptions  bool // those that the request does not state for the same field
	keepsObjects       bool // a field is an object in both, or in neither
}

func (s Server) mergeStyle(composable bool) mergeStyle {
	switch {
	case !composable && s.isOpenSearchFrom(3, 5):
		return mergeStyle{}
	case !composable:
		return mergeStyle{keepsSourceFilters: true, keepsFieldOptions: true}
	case s.IsOpenSearch() || s.isElasticsearchBefore(8, 0):
		return mergeStyle{keepsObjects: true}
	}
	return mergeStyle{keepsSourceFilters: true, keepsRouting: true}
}

// keeps reports whether the option at this path of a template's mapping stays, whatever the request says.
func (m mergeStyle) keeps(path []string) bool {
	switch strings.Join(path, ".") {
	case "_source.includes", "_source.excludes":
		return m.keepsSourceFilters
	case "_routing.required":
		return m.keepsRouting
	}
	return false
}
