// Package find tells, from the archive alone, what became of a node: its versions, its relationships, the runs that
// deleted or restored it, and when the application deleted it.
package find

import (
	"context"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/progress"
	"github.com/coldgraph/coldgraph/archival/rules"
	"github.com/coldgraph/coldgraph/archival/subject"
)

// A Search names nodes by a label and the values of some properties.
type Search struct {
	Label  string
	Values map[string]string   // by property, as the user typed them
	Keys   map[string][]string // the setting archive.keys
	Limit  int                 // for the nodes, and for each one's versions and relationships
	Scan   bool                // read the whole label even if the properties are a key
	Meter  *progress.Meter
}

// A Result is the answer to a Search.
type Result struct {
	Total   int64      `json:"total"`
	Nodes   []*History `json:"nodes"`   // up to the limit, oldest first
	Scanned bool       `json:"scanned"` // the whole label was read
}

// Nodes returns the nodes of which any version matches the search.
func Nodes(ctx context.Context, archive archival.Archive, search Search) (*Result, error) {
	watch, err := subject.Open(ctx, archive)
	if err != nil {
		return nil, err
	}
	definitions, err := archive.Definitions(ctx)
	if err != nil {
		return nil, err
	}
	keys := rules.Keys(search.Keys, definitions)

	wanted := subject.Search{Label: search.Label, Values: search.Values, Keys: keys, Meter: search.Meter}
	if search.Scan {
		wanted.ScanReason = "--scan asks for it"
	}
	matches, scanned, err := subject.Match(ctx, archive, wanted)
	if err != nil {
		return nil, err
	}

	result := &Result{Total: int64(len(matches)), Nodes: []*History{}, Scanned: scanned}
	reader := &historyReader{archive: archive, keys: keys, limit: search.Limit, runKinds: map[format.RunID]RunKind{}}
	for _, node := range matches[:min(len(matches), search.Limit)] {
		history, err := reader.history(ctx, node)
		if err != nil {
			return nil, err
		}
		result.Nodes = append(result.Nodes, history)
	}
	return result, watch.After(ctx, nil)
}
