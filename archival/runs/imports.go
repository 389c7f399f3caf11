package runs

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/coldgraph/coldgraph/archival/format"
)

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

// ImportTask names, in Control.Tasks, the state of an unfinished import. Its member "report" is a Report.
const ImportTask = "insights_import"

// withImport adds an unfinished import to reports that are oldest first.
func withImport(reports []Report, task json.RawMessage) []Report {
	var state struct{ Report Report }
	if json.Unmarshal(task, &state) != nil {
		return reports
	}
	later, _ := slices.BinarySearchFunc(reports, state.Report.Run, func(r Report, run format.RunID) int { return cmp.Compare(r.Run, run) })
	return slices.Insert(reports, later, state.Report)
}

// InsightsFlag is the property that the Insights archiver leaves on what it has copied. An import drops it.
const InsightsFlag = "copy_to_ES"

// linkKeys lets a relationship that the Insights archiver has flagged meet its imported copy.
func linkKeys(entry *Item) []format.Hash {
	keys := []format.Hash{entry.SearchKey()}
	if !strings.Contains(string(entry.Content), `"`+InsightsFlag+`":`) {
		return keys
	}
	link, _ := entry.Content.Relationship()
	link.Properties = slices.DeleteFunc(link.Properties, func(p format.Property) bool { return p.Key == InsightsFlag })
	if content, err := link.Content(); err == nil {
		keys = append(keys, content.DigestBetween(entry.Start.Entity, entry.End.Entity).Short())
	}
	return keys
}
