package e2e

import (
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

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

// requireNoTrace requires that no document of any of the archive's indices has a text.
func (s *site) requireNoTrace(text string) {
	s.t.Helper()
	for _, index := range s.archive.Indices() {
		count := s.archive.Count(index)
		documents := gjson.GetBytes(s.archive.Do("GET", index+"/_search?size=10000", ""), "hits.hits").Array()
		if int64(len(documents)) != count {
			s.t.Fatalf("read %d of the %d documents of %s", len(documents), count, index)
		}
		for _, document := range documents {
			if strings.Contains(document.Raw, text) {
				s.t.Errorf("%s has %q in %.1000s", index, text, document.Raw)
				break
			}
		}
	}
}
