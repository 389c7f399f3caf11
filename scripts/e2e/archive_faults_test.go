package e2e

import (
	"os"
	"strings"
	"testing"

	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/scripts/testbed"
)

const eventSettings = "archive: {before: 2023, batch_size: 10, max_delete_percent: 100, rules: [{label: Event, time: at}]}"

func fillEvents(source *testbed.Graph) {
	source.Run("CREATE (h:Hub {uuid: 0}) WITH h UNWIND range(1, 30) AS i CREATE (:Event {uuid: i, at: date('2020-01-01')})-[:ON]->(h)")
}

func TestArchiveSaysWhatIsWrongInOneLine(t *testing.T) {
	s := newSite(t, eventSettings)
	source := s.use(testbed.Neo4j(t))
	for _, c := range []struct {
		variable, value, args string
		code                  int
		says                  string
	}{
		{"NEO4J_URL", "bolt://" + closedPort(t), "", 1, "start it, or correct neo4j.url"},
		{"NEO4J_PASSWORD", source.Password + "x", "", 1, "correct neo4j.user and neo4j.password"},
		{"NEO4J_DATABASE", "other", "", 1, "correct neo4j.database"},
		{"ELASTICSEARCH_URL", "http://" + closedPort(t), "", 1, "start it, or correct elasticsearch.url"},
		{"TIMEZONE", "UTC", "--before=03/04/2024", 2, "ambiguous"},
		{"TIMEZONE", "UTC", "--before=", 2, "--before"},
		{"TIMEZONE", "UTC", "--older-than=3m", 2, "3mo"},
		{"TIMEZONE", "UTC", "--max-delete-percent=250", 2, "--max-delete-percent"},
		{"TIMEZONE", "UTC", "--before=2020 --older-than=1y", 2, "--help"},
		{"TIMEZONE", "UTC", "", 2, "coldgraph init"},
	} {
		attempt := *s
		attempt.set("COLDGRAPH_"+c.variable, c.value)
		p := attempt.run(c.code, append([]string{"archive"}, strings.Fields(c.args)...)...).says(c.says)
		if printed := p.stdout.String() + p.stderr.String(); strings.Count(printed, "\n") != 1 || strings.Contains(printed, source.Password) {
			t.Errorf("%s %s: %q", c.variable, c.args, printed)
		}
	}
	if indices := s.archive.Indices(); len(indices) > 0 {
		t.Errorf("these were left behind: %v", indices)
	}
}

func TestArchiveExitCodes(t *testing.T) {
	s := newSite(t, eventSettings)
	source := s.use(testbed.Neo4j(t))
	fillEvents(source)
	source.Run("CREATE (:Event {at: 'soon\\u001b[2J'})")
	slow := *s
	slow.set("COLDGRAPH_ARCHIVE_MAX_RATE", "0.1")
	stopped := decode[runs.Report](slow.run(6, "archive", "--max-duration", "1s", "--json"))

	first := slow.start("archive")
	first.awaitLog("it has resumed", func(log string) bool { return strings.Contains(log, "resuming") })
	s.run(5, "archive").says("another run holds this archive")
	_ = first.Process.Signal(os.Interrupt)
	first.expect(130).says("the same command resumes")

	finished := s.run(3, "archive").says(stopped.Run.String(), `at is "soon\u001b[2J"`)
	if strings.Contains(finished.stdout.String(), "\x1b") {
		t.Error("a value from the graph reached the terminal as a command")
	}
}

func TestPurgeSettlesACommitThatItDidNotSee(t *testing.T) {
	s := newSite(t, eventSettings)
	source := s.use(testbed.Neo4j(t))
	fillEvents(source)
	// Of every three commits, the first is lost, and the answer to the second.
	s.set("COLDGRAPH_NEO4J_URL", commitTrap(t, source, func(commit int64) (bool, bool) { return commit%3 != 1, commit%3 == 0 }))
	want := runs.Counts{Due: 30, Written: 30, Seen: 30, Deleted: 30}
	if report := s.purge(); report.Nodes != want || report.Relationships != want || graphSize(source) != 1 {
		t.Errorf("the receipt says %+v and %+v", report.Nodes, report.Relationships)
	}
	s.run(0, "verify")
}

func TestCopyingNeedsNoWritableSource(t *testing.T) {
	testbed.SkipUnlessLong(t)
	s := newSite(t, eventSettings)
	source := s.use(testbed.StartNeo4j(t, nil))
	fillEvents(source)
	source.Restart("server.databases.default_to_read_only=true")
	s.run(0, "plan")
	s.run(0, "archive")
	s.archives(30, 30)
	s.run(1, "archive", "--delete", "--yes").says("a database that takes writes")
}
