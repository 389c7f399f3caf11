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
	bed := testbed.Elasticsearch(t)
	archive := testarchive.Open(t, bed.URL, bed.Prefix)
	if err := archive.Prepare(t.Context()); err != nil {
		t.Fatal(err)
	}
	for _, report := range []*runs.Report{{Run: 1}, {Run: 2, Restore: &runs.RestoreReport{}}, {Run: 3, Import: &runs.ImportReport{}}} {
		report.State, report.Finished = runs.Finished, time.Unix(int64(report.Run), 0)
		if err := runs.File(t.Context(), archive, report); err != nil {
			t.Fatal(err)
		}
	}
	answer := httptest.NewRecorder()
	Metrics(func(context.Context) (archival.Archive, error) { return archive, nil }).ServeHTTP(answer, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	if !strings.Contains(answer.Body.String(), "\ncoldgraph_last_success_timestamp_seconds 1\n") {
		t.Errorf("got:\n%s", answer.Body)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
