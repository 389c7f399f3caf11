package e2e

import (
	"fmt"
	"strings"

	"github.com/coldgraph/coldgraph/archival/rangeread"
	"github.com/coldgraph/coldgraph/scripts/e2e/oracle"
	"github.com/coldgraph/coldgraph/scripts/testbed"
)

// Phrases by which two of an export's warnings are known.
const (
	partialWarning = "reaches past what has been archived"
	splitWarning   = "may hold a node twice"
)

// year returns the flags that select a year.
func year(number int) []string {
	return []string{"--from", fmt.Sprint(number), "--to", fmt.Sprint(number)}
}

// export exports a range, and reads the files.
func (s *site) export(flags ...string) oracle.Export {
	s.t.Helper()
	dir := s.t.TempDir()
	s.run(exitOK, append([]string{"export", "--out", dir}, flags...)...)
	return oracle.ReadExport(s.t, dir)
}

// graphOf empties a database, and returns the graph that some statements make there.
func graphOf(database *testbed.Graph, statements ...string) oracle.Graph {
	database.Wipe()
	for _, statement := range statements {
		database.Run(statement)
	}
	return oracle.ReadSource(database)
}

func (s *site) requireExport(want oracle.Graph, flags ...string) oracle.Export {
	s.t.Helper()
	got := s.export(flags...)
	if diff := oracle.Diff(want, got.Graph); diff != "" {
		s.t.Errorf("export %v has %s, want %s\n%s", flags, got.Size(), want.Size(), diff)
	}
	return got
}

// exportPeriod exports a year, a quarter or a month, and requires the exit code.
func (s *site) exportPeriod(code int, period string, more ...string) *process {
	s.t.Helper()
	args := []string{"export", "--from", period, "--to", period, "--out", s.t.TempDir()}
	return s.run(code, append(args, more...)...)
}

// requirePeriod requires the due nodes and the relationships of a period, and one warning for each phrase.
func (s *site) requirePeriod(period string, nodes, relationships int64, phrases ...string) {
	s.t.Helper()
	got := decode[struct {
		rangeread.Counts
		Warnings []string
	}](s.exportPeriod(exitOK, period, "--json"))
	matches := got.Nodes == nodes && got.Relationships == relationships && len(got.Warnings) == len(phrases)
	for i, phrase := range phrases {
		matches = matches && strings.Contains(got.Warnings[i], phrase)
	}
	if !matches {
		s.t.Errorf("%s has %+v, want %d nodes, %d relationships and the warnings %q",
			period, got, nodes, relationships, phrases)
	}
}
