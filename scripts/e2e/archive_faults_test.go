package e2e

import (
	"os"
	"strings"
	"testing"

	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/scripts/testbed"
)

func TestArchiveSaysWhatIsWrongInOneLine(t *testing.T) {
	s := newSite(t, eventSettings)
	source := s.useSource(testbed.Neo4j(t))
	for _, c := range []struct {
		variable, value string
		args            string
		code            int
		says            string
	}{
		{
			variable: "NEO4J_URL", value: "bolt://" + closedPort(t),
			code: exitFailed, says: "start it, or correct neo4j.url",
		},
		{
			variable: "NEO4J_PASSWORD", value: source.Password + "x",
			code: exitFailed, says: "correct neo4j.user and neo4j.password",
		},
		{variable: "NEO4J_DATABASE", value: "other", code: exitFailed, says: "correct neo4j.database"},
		{
			variable: "ELASTICSEARCH_URL", value: "http://" + closedPort(t),
			code: exitFailed, says: "start it, or correct elasticsearch.url",
		},
		{variable: "TIMEZONE", value: "UTC", args: "--before=03/04/2024", code: exitUsage, says: "ambiguous"},
		{variable: "TIMEZONE", value: "UTC", args: "--before=", code: exitUsage, says: "--before"},
		{variable: "TIMEZONE", value: "UTC", args: "--older-than=3m", code: exitUsage, says: "3mo"},
		{
			variable: "TIMEZONE", value: "UTC", args: "--max-delete-percent=250",
			code: exitUsage, says: "--max-delete-percent",
		},
		{variable: "TIMEZONE", value: "UTC", args: "--before=2020 --older-than=1y", code: exitUsage, says: "--help"},
		{variable: "TIMEZONE", value: "UTC", args: "", code: exitUsage, says: "nothing can be due"},
	} {
		attempt := s.withEnv("COLDGRAPH_"+c.variable, c.value)
		p := attempt.run(c.code, append([]string{"archive"}, strings.Fields(c.args)...)...).says(c.says)
		if printed := p.printed(); strings.Count(printed, "\n") != 1 || strings.Contains(printed, source.Password) {
			t.Errorf("%s %s: %q", c.variable, c.args, printed)
		}
	}
	if indices := s.archive.Indices(); len(indices) > 0 {
		t.Errorf("these were left behind: %v", indices)
	}
}

func TestArchiveExitCodes(t *testing.T) {
	s := newSite(t, eventSettings)
	source := s.useSource(testbed.Neo4j(t))
	fillEvents(source)
	source.Run("CREATE (:Event {at: 'soon\\u001b[2J'})")
	slow := s.withEnv("COLDGRAPH_ARCHIVE_MAX_RATE", "0.1")
	stopped := decode[runs.Report](slow.run(exitTimeLimit, "archive", "--max-duration", "1s", "--json"))

	first := slow.start("archive")
	first.awaitPhrases("resuming")
	s.run(exitBusy, "archive").says("another run holds this archive")
	_ = first.Process.Signal(os.Interrupt)
	first.expect(exitInterrupted).says("the same command resumes")

	finished := s.run(exitIncomplete, "archive").says(stopped.Run.String(), `at is "soon\u001b[2J"`)
	if strings.Contains(finished.stdout.String(), "\x1b") {
		t.Error("a value from the graph reached the terminal as a command")
	}
}

func TestPurgeSettlesACommitThatItDidNotSee(t *testing.T) {
	s := newSite(t, eventSettings)
	source := s.useSource(testbed.Neo4j(t))
	fillEvents(source)
	s.setEnv("COLDGRAPH_NEO4J_URL", commitFaultProxy(t, source, flakyCommits))
	want := runs.Counts{Due: 30, Written: 30, Seen: 30, Deleted: 30}
	if report := s.purge(); report.Nodes != want || report.Relationships != want || graphSize(source) != 1 {
		t.Errorf("the report says %+v and %+v", report.Nodes, report.Relationships)
	}
	s.run(exitOK, "verify")
}

func TestCopyingNeedsNoWritableSource(t *testing.T) {
	testbed.SkipUnlessLong(t)
	s := newSite(t, eventSettings)
	source := s.useSource(testbed.StartNeo4j(t, nil))
	fillEvents(source)
	source.Restart("server.databases.default_to_read_only=true")
	s.run(exitOK, "plan")
	s.run(exitOK, "archive")
	s.requireArchived(30, 30)
	s.run(exitFailed, "archive", "--delete", "--yes").says("a database that takes writes")
}
