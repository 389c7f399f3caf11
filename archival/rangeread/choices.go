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

// A chooser picks one of a node's versions, or returns the zero choice.
type chooser func(versions []format.Header) choice

// chooseVersions chooses a version of each node by its headers. A node for which there is none is left out.
func (s *scope) chooseVersions(
	ctx context.Context, nodes []format.Entity, choose chooser,
) (map[format.Entity]choice, error) {
	choices := make(map[format.Entity]choice, len(nodes))
	for batch := range slices.Chunk(nodes, lookUpBatchSize) {
		headers, err := s.archive.HeadersOf(ctx, format.KindNode, batch)
		if err != nil {
			return nil, err
		}
		for _, node := range batch {
			if chosen := choose(headers[node]); !chosen.IsZero() {
				choices[node] = chosen
			}
		}
	}
	return choices, nil
}

// chooseSelected takes a node that was last archived as due with a time in the range. If the range had it as context,
// and only a later rule made it due, it keeps it as context.
func (s *scope) chooseSelected(versions []format.Header) choice {
	due := format.NewestDue(versions)
	if !s.selects(&due) {
		return choice{}
	}
	inContext := s.moment.contextVersion(versions)
	if !inContext.IsZero() && !s.query.ForRestore && !slices.ContainsFunc(versions, s.moment.isDueByItsRules) {
		return choice{inContext, Context}
	}
	return choice{due, Selected}
}

// selects reports whether the range holds a node whose newest due version this is, whatever its labels.
func (s *scope) selects(due *format.Header) bool {
	return !due.IsZero() && s.selection.CoversVersion(due) && s.shows(due)
}

// shows is false for what the application took from a node that lived on.
func (s *scope) shows(version *format.Header) bool {
	return version.Ending.Cause != format.Withdrawn || s.query.ForRestore
}

// chooseNeighbour takes the version of a relationship's end that is not selected.
func (r *reader) chooseNeighbour(versions []format.Header) choice {
	return r.chooseNeighbourAt(r.moment, versions)
}

func (r *reader) chooseNeighbourAt(at moment, versions []format.Header) choice {
	if len(versions) == 0 {
		return choice{}
	}
	then := versionAsOf(versions, at.neighboursAsOf())
	keepsItsOwn := at.predatesContext && then.Run <= at.neighboursAsOf()
	if inContext := at.contextVersion(versions); !inContext.IsZero() && !keepsItsOwn {
		return choice{inContext, Context}
	}

	if lateRun, isLate := r.touchedLate[then.Entity]; isLate {
		late := versionAsOf(versions, lateRun)
		lacked := then.Run > at.neighboursAsOf() || (!isTimelessNeighbour(then) && isTimelessNeighbour(late))
		if lacked {
			then = late
		}
	}
	due := format.NewestDue(versions)
	switch {
	case isTimelessNeighbour(then):
		return choice{then, Neighbour}
	case r.selects(&due): // It has other labels than the query's, or was copied a moment ago.
		return choice{due, Neighbour}
	case r.marksNothing:
		return choice{then, Neighbour}
	}
	return choice{then, OutOfRange}
}

func isTimelessNeighbour(version format.Header) bool { return !version.IsDue() && version.IsTimeless() }

// versionAsOf returns the newest of the versions up to a run, or else the oldest of all.
func versionAsOf(versions []format.Header, run format.RunID) format.Header {
	chosen := slices.MinFunc(versions, format.Header.Compare)
	for _, version := range versions {
		if version.Run <= run && version.Compare(chosen) > 0 {
			chosen = version
		}
	}
	return chosen
}

// emitChosen fetches the chosen versions and emits them, less the Selected ones that lack the query's labels. It
// empties choices. flags are as for emitNodes.
func (r *reader) emitChosen(ctx context.Context, choices map[format.Entity]choice, flags slot) error {
	if len(choices) == 0 {
		return nil
	}
	refs := archival.RefsOf(slices.Collect(maps.Values(choices)))
	err := r.archive.ScanNodeVersions(ctx, refs, r.parallel, func(ctx context.Context, page archival.Page) error {
		nodes, err := r.takeChosenIn(page, choices)
		if err != nil {
			return err
		}
		return r.emitNodes(ctx, nodes, flags)
	})
	if err != nil {
		return err
	}
	for notFound := range choices {
		return damaged(fmt.Errorf("a version of the node %s is not where its stamp says", notFound))
	}
	return nil
}

// takeChosenIn returns the nodes to emit of a page, which may also hold versions that were not chosen.
func (r *reader) takeChosenIn(page archival.Page, choices map[format.Entity]choice) ([]Node, error) {
	nodes := make([]Node, 0, page.Len())
	for i := range page.Len() {
		version, err := page.Version(i)
		role, wasChosen := r.takeChoice(choices, version.Header)
		if !wasChosen {
			continue
		}
		if err != nil {
			return nil, damaged(err)
		}
		if role != Selected || r.matchesLabels(version.Content) {
			nodes = append(nodes, Node{Role: role, Version: version})
		}
	}
	return nodes, nil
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
