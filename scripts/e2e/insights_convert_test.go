package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/coldgraph/coldgraph/config"
)

func TestInsightsConvert(t *testing.T) {
	s := newBareSite(t)
	const old = `{"neo4j_host_uri": "bolt://db:7687", "neo4j_password": "hunter2", "neo4j_label": "GIT", ` +
		`"timeperiod": 90, "neo4j_data_delete": true}`
	must(t, os.WriteFile(filepath.Join(s.dir, "config.json"), []byte(old), 0o600))
	converted := s.run(exitOK, "insights", "convert", "config.json", "--timezone", "Asia/Tokyo")
	got, err := config.Parse([]byte(converted.stdout.String()), nil)
	if err != nil || got.Timezone != "Asia/Tokyo" || got.Archive.OlderThan.String() != "90d" ||
		got.Archive.Rules[0].Label != "GIT" || got.Archive.Delete {
		t.Errorf("got %+v, %v", got, err)
	}
	notes := converted.stderr.String()
	if !strings.Contains(notes, "COLDGRAPH_NEO4J_PASSWORD") || strings.Contains(converted.printed(), "hunter2") {
		t.Errorf("the password must become a variable:\n%s", notes)
	}
	asJSON := s.run(exitOK, "insights", "convert", "config.json", "--timezone", "Asia/Tokyo", "--json")
	if got := decode[struct{ YAML string }](asJSON); got.YAML != converted.stdout.String() {
		t.Errorf("--json gave %q", got.YAML)
	}
	s.run(exitUsage, "insights", "convert", "absent.json").says("absent.json")
	s.run(exitUsage, "insights", "convert", "config.json", "--timezone", "Mars").says("not a time zone")
}
