package runs

import "github.com/coldgraph/coldgraph/archival/format"

// An ImportState is all that an import of another program's archive needs in order to resume. The old indices are read
// in their order, each by the sequence in which it was written.
type ImportState struct {
	Report  Report   `json:"report"`
	Indices []string `json:"indices"`
	Index   int      `json:"index"`  // the position in Indices
	Cursor  int64    `json:"cursor"` // within that index
}

// Clone returns a copy whose counters do not change with those of the original.
func (s *ImportState) Clone() *ImportState {
	clone := *s
	clone.Report = *s.Report.Clone()
	return &clone
}

// An ImportReport is what an import adds to the report of its run.
type ImportReport struct {
	// Indices counts the documents read from each old index.
	Indices map[string]int64 `json:"indices"`
	// Superseded counts, of the unchanged, those for which the archive had a later state.
	Superseded int64 `json:"superseded"`
	// Placeholders counts the context nodes that hold only a uuid and a time, being neither archived nor in the source.
	Placeholders int64                    `json:"placeholders"`
	Indexes      []format.IndexDefinition `json:"indexes"`
	// UnreadableIndexes counts the definitions that did not parse. Problems names the first of all that was left out.
	UnreadableIndexes int64    `json:"unreadable_indexes"`
	Problems          []string `json:"problems"`
}
