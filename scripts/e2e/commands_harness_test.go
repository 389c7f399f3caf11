package e2e

import (
	"github.com/coldgraph/coldgraph/archival/rangeread"
	"github.com/coldgraph/coldgraph/archival/runs"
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
