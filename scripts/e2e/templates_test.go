package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/coldgraph/coldgraph/archival/elastic"
	"github.com/coldgraph/coldgraph/scripts/testbed"
)

func TestTemplatesOfAManagedCluster(t *testing.T) {
	testbed.SkipUnlessLong(t)
	s := newSite(t, readingSettings)
	s.useDocker()
	source := s.useSource(testbed.Neo4j(t))
	fillReadings(source)
	original := source.Fingerprint()
	node := gjson.GetBytes(s.archive.Do(http.MethodGet, "_nodes/_local", ""), "nodes.*")
	if strings.HasPrefix(node.Get("version").Str, "6.") || node.Get("build_flavor").Str == "oss" {
		t.Skip("the server has no data streams")
	}
	path := "_index_template/" + s.archive.Prefix
	putTemplate := func(pattern, members string) {
		body := fmt.Sprintf(`{"index_patterns": [%q], %s}`, s.archive.Prefix+pattern, members)
		s.archive.Do(http.MethodPut, path, body)
	}

	putTemplate("-*", `"data_stream": {}`)
	t.Cleanup(func() { s.archive.Do(http.MethodDelete, path, "") })
	named := "the index template " + s.archive.Prefix
	s.expectFindings(exitFailed, "Elasticsearch/safeguards fault "+named)
	s.run(exitOK, "plan").says("indices REFUSES", named)
	s.run(exitRefused, "archive").says(named)
	s.run(exitRefused, "archive", "--delete", "--yes").says(named)
	requireGraph(t, source, original)
	if made := s.archive.Indices(); len(made) > 0 {
		t.Fatalf("it made %v", made)
	}

	// This one is met only amid the copy.
	putTemplate("-rel-*", `"data_stream": {}`)
	s.run(exitOK, "plan").says("indices REFUSES", named)
	s.run(exitRefused, "archive", "--delete", "--yes").says(named)
	requireGraph(t, source, original)

	putTemplate("-*", `"template": {"mappings": {"_source": {"enabled": false}},
		"settings": {"index.hidden": true, "index.max_result_window": 100}}`)
	s.expectFindings(exitOK, "Elasticsearch/safeguards ok")
	s.purgeAndRestore(source)

	s.archive.Do(http.MethodPut, s.archive.Prefix+"-*/_settings", `{"index.hidden": true}`)
	s.verify(exitOK)
	s.expectFindings(exitOK, "Elasticsearch/safeguards warning index.hidden")
	s.purge()
	s.expectFindings(exitOK, "Elasticsearch/safeguards ok")

	role := elastic.LeastRole(s.archive.Prefix).String()
	if isOpenSearch := !node.Get("build_flavor").Exists(); isOpenSearch {
		role = elastic.LeastOpenSearchRole(s.archive.Prefix).String()
	}
	s.run(exitOK, "doctor").says(role)
}
