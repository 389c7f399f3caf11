package rangeread

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
)

// lookUpBatchSize is how many entities one lookup asks for. It leaves room in one answer for their revisions.
const lookUpBatchSize = 8000

// A choice is the version of a node that the range shows, and why it shows it.
type choice struct {
	format.Header
	role Role
}

// chooseVersions chooses a version of each node by its headers. A node that the archive lacks is left out.
func (s *scope) chooseVersions(ctx context.Context, nodes []format.Entity) (map[format.Entity]choice, error) {
	choices := make(map[format.Entity]choice, len(nodes))
	for batch := range slices.Chunk(nodes, lookUpBatchSize) {
		headers, err := s.archive.HeadersOf(ctx, format.KindNode, batch)
		if err != nil {
			return nil, err
		}
		for _, node := range batch {
			if versions := headers[node]; len(versions) > 0 {
				choices[node] = s.chooseAmong(versions)
			}
		}
	}
	return choices, nil
}

// chooseAmong takes a node's newest version inside the range, or else its newest. It overwrites the slice.
func (s *scope) chooseAmong(versions []format.Header) choice {
	newest := slices.MaxFunc(versions, format.Header.Compare)
	inside := slices.DeleteFunc(versions, func(version format.Header) bool { return !s.selection.Covers(version.Time) })
	isDue := func(version format.Header) bool { return version.Kind == format.KindNode }
	switch {
	case slices.ContainsFunc(inside, isDue):
		return choice{slices.MaxFunc(inside, format.Header.Compare), Selected}
	case len(inside) > 0:
		return choice{slices.MaxFunc(inside, format.Header.Compare), Neighbour}
	case newest.Time.IsZero():
		return choice{newest, Neighbour}
	}
	return choice{newest, OutOfRange}
}

// emitChosen fetches the chosen versions and emits them, less the Selected ones that lack the query's labels. It
// empties choices.
func (r *reader) emitChosen(ctx context.Context, choices map[format.Entity]choice) error {
	if len(choices) == 0 {
		return nil
	}
	ids := make([]int64, 0, len(choices))
	runSet := map[format.RunID]bool{}
	for _, chosen := range choices {
		ids = append(ids, chosen.Source.ID)
		runSet[chosen.Run] = true
	}
	runs := slices.Collect(maps.Keys(runSet))
	err := r.archive.ScanNodesAt(ctx, ids, runs, r.parallel, func(ctx context.Context, page archival.Page) error {
		return r.emitChosenIn(ctx, page, choices)
	})
	if err != nil {
		return err
	}
	for notFound := range choices {
		return damaged(fmt.Errorf("a version of the node %s is not where its stamp says", notFound))
	}
	return nil
}

// emitChosenIn is emitChosen for one page, which may also hold versions that were not chosen.
func (r *reader) emitChosenIn(ctx context.Context, page archival.Page, choices map[format.Entity]choice) error {
	nodes := make([]Node, 0, page.Len())
	for i := range page.Len() {
		version, err := page.Version(i)
		role, wasChosen := r.takeChoice(choices, version.Header)
		if !wasChosen {
			continue
		}
		if err != nil {
			return damaged(err)
		}
		if role != Selected || r.matchesLabels(version.Content) {
			nodes = append(nodes, Node{Role: role, Version: version})
		}
	}
	return r.emitNodes(ctx, nodes)
}

// takeChoice removes a version from the choices, if it is there, and returns its role. Workers share the map.
func (r *reader) takeChoice(choices map[format.Entity]choice, version format.Header) (role Role, found bool) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	chosen, found := choices[version.Entity]
	if !found || chosen.Compare(version) != 0 {
		return 0, false
	}
	delete(choices, version.Entity)
	return chosen.role, true
}

// matchesLabels reports whether a node has one of the query's labels, or the query has none.
func (s *scope) matchesLabels(content format.Content) bool {
	if len(s.query.Labels) == 0 {
		return true
	}
	node, _ := content.Node() // the labels are decoded first, and the sink reports what is wrong with the rest
	return slices.ContainsFunc(node.Labels, func(label string) bool { return slices.Contains(s.query.Labels, label) })
}
