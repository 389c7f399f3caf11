package monitor

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/scripts/testbed"
	"github.com/coldgraph/coldgraph/scripts/testbed/testarchive"
)

func TestOnlyArchiveRunsCountAsSuccesses(t *testing.T) {
	server := testbed.Elasticsearch(t)
	archive := testarchive.Open(t, server.URL, server.Prefix)
	if err := archive.Prepare(t.Context()); err != nil {
		t.Fatal(err)
	}
	reports := []*runs.Report{
		{Run: 1, Finished: time.Unix(1, 0)},
		{Run: 2, Finished: time.Unix(2, 0), Restore: &runs.RestoreReport{}},
		{Run: 3, Finished: time.Unix(3, 0), Import: &runs.ImportReport{}},
	}
	for _, report := range reports {
		report.State = runs.Finished
		if err := runs.File(t.Context(), archive, report); err != nil {
			t.Fatal(err)
		}
	}

	handler := Metrics(func(context.Context) (archival.Archive, error) { return archive, nil })
	response := httptest.NewRecorder()
	handler.ServeHTTP(response, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	if !strings.Contains(response.Body.String(), "\ncoldgraph_last_success_timestamp_seconds 1\n") {
		t.Errorf("got:\n%s", response.Body)
	}
}
