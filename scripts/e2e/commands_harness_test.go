package e2e

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/coldgraph/coldgraph/archival/audit"
	"github.com/coldgraph/coldgraph/archival/rangeread"
	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/archival/verify"
	"github.com/coldgraph/coldgraph/scripts/testbed/testarchive"
)

// purge copies and deletes what is due.
func (s *site) purge(args ...string) runs.Report {
	s.t.Helper()
	return decode[runs.Report](s.run(exitOK, append([]string{"archive", "--delete", "--yes", "--json"}, args...)...))
}

// purgeUnchanged purges, and requires that the archive already had all that is deleted.
func (s *site) purgeUnchanged(nodes, relationships int64) {
	s.t.Helper()
	report := s.purge()
	written := report.Nodes.Written + report.Relationships.Written + report.Recopied
	if written > 0 || report.Nodes.Deleted != nodes || report.Relationships.Deleted != relationships {
		s.t.Errorf("want %d and %d deleted and none written, got %+v and %+v, and %d recopied",
			nodes, relationships, report.Nodes, report.Relationships, report.Recopied)
	}
}

type restoreOutput struct {
	Run string
	runs.RestoreReport
}

// restore requires the exit code, and how many nodes and relationships are put back.
func (s *site) restore(code int, nodes, relationships int64, args ...string) restoreOutput {
	s.t.Helper()
	p := s.run(code, append([]string{"restore", "--yes", "--json"}, args...)...)
	got := decode[restoreOutput](p)
	if got.Nodes.Restored != nodes || got.Relationships.Restored != relationships {
		s.t.Fatalf("restore %v should put back %d nodes and %d relationships:\n%s",
			args, nodes, relationships, &p.stdout)
	}
	return got
}

// requireArchived requires the counts that an export of the whole archive has.
func (s *site) requireArchived(nodes, relationships int64) {
	s.t.Helper()
	got := decode[rangeread.Counts](s.run(exitOK, "export", "--all", "--neighbors", "--context", "linked",
		"--json", "--out", s.t.TempDir()))
	if got.Nodes != nodes || got.Relationships != relationships {
		s.t.Errorf("the archive holds %+v, want %d nodes and %d relationships", got, nodes, relationships)
	}
}

// lastRun is the newest report that `status` shows.
func (s *site) lastRun() runs.Report {
	return decode[struct{ Runs []runs.Report }](s.run(exitOK, "status", "--json")).Runs[0]
}

// verify requires the exit code and exactly these findings, each as "problem count", and returns the first.
func (s *site) verify(code int, want ...string) *verify.Finding {
	s.t.Helper()
	p := s.run(code, "verify", "--json")
	result := decode[verify.Result](p)
	var got []string
	for _, finding := range result.Findings {
		got = append(got, fmt.Sprint(finding.Problem, " ", finding.Count))
	}
	if !slices.Equal(got, want) || result.Sound != (code == exitOK) {
		s.t.Fatalf("verify found %q, want %q:\n%s", got, want, &p.stdout)
	}
	if len(result.Findings) == 0 {
		return nil
	}
	return result.Findings[0]
}

// foundNodes is what `find --json` prints.
type foundNodes struct {
	Total   int
	Scanned bool
	Nodes   []struct {
		DeletedBy         string `json:"deleted_by"`
		RestoredBy        string `json:"restored_by"`
		RelationshipCount int    `json:"relationship_count"`
		Versions          []struct {
			Run        string
			Labels     []string
			Properties map[string]any
		}
		Relationships []struct{ Type string }
	}
}

// find runs the command with keys such as "number=3", and requires that it finds total nodes.
func (s *site) find(total int, label string, keys ...string) foundNodes {
	s.t.Helper()
	args := []string{"find", "--json", "--label", label}
	for _, key := range keys {
		args = append(args, "--key", key)
	}
	code := exitOK
	if total == 0 {
		code = exitFailed
	}
	p := s.run(code, args...)
	found := decode[foundNodes](p)
	if found.Total != total {
		s.t.Fatalf("find %s %v: want %d nodes:\n%s", label, keys, total, &p.stdout)
	}
	return found
}

// trail returns what `coldgraph audit` shows of these flags, oldest first, as the action and the outcome of each entry.
func (s *site) trail(flags ...string) string {
	s.t.Helper()
	var lines []string
	entries := decode[[]audit.Entry](s.run(exitOK, append([]string{"audit", "--json"}, flags...)...))
	for _, entry := range slices.Backward(entries) {
		lines = append(lines, fmt.Sprint(entry.Action, " ", entry.Outcome))
	}
	return strings.Join(lines, ", ")
}

// stopAmidCopy leaves a run unfinished. Some thousands of nodes must be due, since it finishes its windows at hand.
func (s *site) stopAmidCopy() {
	s.t.Helper()
	slow := s.withEnv("COLDGRAPH_ARCHIVE_MAX_RATE", "100", "COLDGRAPH_ARCHIVE_BATCH_SIZE", "10")
	run := slow.start("archive")
	archive := testarchive.Open(s.t, s.archive.URL, s.archive.Prefix)
	eventually(s.t, "the run has written", func() bool {
		control, err := runs.LoadControl(s.t.Context(), archive)
		return err == nil && control.Archiving != nil && control.Archiving.Report.Nodes.Written > 0
	})
	must(s.t, run.Process.Signal(os.Interrupt))
	run.expect(exitInterrupted)
}
