package rangeread

import (
	"context"
	"maps"
	"slices"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/subject"
)

// A shownLink is a relationship of a given node, with the version of it that is shown unless it is left out.
type shownLink struct {
	*subject.Link
	version format.Header
	moment  moment // as of which a neighbour at its end is shown
}

// chooseLinks returns the relationships that the given nodes had while they were on a path, each once.
//
// Of a node that never had a time, it reads only those to other such nodes. Any other that is wanted is found from its
// timed end, so a merchant on a path does not cost the payments of all its customers.
func (s *subjectReader) chooseLinks(ctx context.Context) ([]shownLink, error) {
	var timed archival.LinkSearch
	timeless := archival.LinkSearch{BetweenTimeless: true}
	hasTime := func(version format.Header) bool { return !version.Time.IsZero() }
	for node := range s.given {
		if slices.ContainsFunc(s.headers[node], hasTime) {
			timed.Nodes = append(timed.Nodes, node)
		} else {
			timeless.Nodes = append(timeless.Nodes, node)
		}
	}

	shown := map[format.Entity]shownLink{}
	for _, search := range []archival.LinkSearch{timed, timeless} {
		links, err := subject.ReadLinks(ctx, s.archive, search)
		if err != nil {
			return nil, err
		}
		for _, link := range links {
			// The first search has seen all versions of what it found.
			if _, isChosen := shown[link.Entity]; isChosen {
				continue
			}
			if chosen := s.chooseLinkVersion(link); !chosen.version.IsZero() {
				shown[link.Entity] = chosen
			}
		}
	}
	return slices.Collect(maps.Values(shown)), nil
}

// chooseLinkVersion leaves the version zero if the relationship is no part of the subjects' graph.
func (s *subjectReader) chooseLinkVersion(link *subject.Link) shownLink {
	_, leadsOut := s.outerEnd(link)
	if !leadsOut || s.query.Context != Linked {
		if chosen := s.chooseFromContext(link); !chosen.version.IsZero() {
			return chosen
		}
	}

	lastCrossed, isCrossed := s.reached.Crossed[link.Entity]
	if link.IsDue() {
		archived := s.timeline.ContextOf(link.ArchivedBy())
		then := subject.Span{First: archived, Last: archived}
		isTheirs := isCrossed || s.wasOnPath(link.Start, then) || s.wasOnPath(link.End, then)
		hasType := len(s.query.Types) == 0 || slices.Contains(s.query.Types, s.typeOf(link.Index))
		if isTheirs && hasType {
			return shownLink{Link: link, version: link.Due, moment: s.moment}
		}
		return shownLink{}
	}

	// The context has since lost a relationship that the paths need.
	isNotContext := func(version format.Header) bool { return !version.Context }
	ofContext := slices.DeleteFunc(slices.Clone(link.Versions), isNotContext)
	if isCrossed && len(ofContext) > 0 {
		return shownLink{Link: link, version: versionAsOf(ofContext, lastCrossed), moment: s.moment}
	}
	return shownLink{}
}

// chooseFromContext takes the version that the context holds at the moment of a given end.
func (s *subjectReader) chooseFromContext(link *subject.Link) shownLink {
	for _, end := range [...]format.Entity{link.Start, link.End} {
		then := s.momentOfNode(end)
		version := then.contextVersion(link.Versions)
		if !version.IsZero() && s.wasOnPath(end, subject.SpanOf(version)) {
			return shownLink{Link: link, version: version, moment: then}
		}
	}
	return shownLink{}
}

// wasOnPath reports whether a node is given, and was on a path for one of these runs.
func (s *subjectReader) wasOnPath(node format.Entity, runs subject.Span) bool {
	_, isGiven := s.given[node]
	return isGiven && slices.ContainsFunc(s.reached.Nodes[node], runs.Overlaps)
}

// outerEnd returns the end that is not a given node, if there is one.
func (s *subjectReader) outerEnd(link *subject.Link) (end format.Entity, found bool) {
	if _, isGiven := s.given[link.Start]; !isGiven {
		return link.Start, true
	}
	_, isGiven := s.given[link.End]
	return link.End, !isGiven
}

// chooseLinkedNeighbours chooses a version of each outer end that the archive has. A timed one is OutOfRange whatever
// its time, so that a sum over a label stays the sum for the subjects.
func (s *subjectReader) chooseLinkedNeighbours(
	ctx context.Context, links []shownLink,
) (map[format.Entity]choice, error) {
	moments := map[format.Entity]moment{}
	for _, link := range links {
		if end, leadsOut := s.outerEnd(link.Link); leadsOut && link.moment.Run >= moments[end].Run {
			moments[end] = link.moment
		}
	}
	return s.chooseVersions(ctx, slices.Collect(maps.Keys(moments)), func(versions []format.Header) choice {
		if len(versions) == 0 {
			return choice{}
		}
		chosen := s.chooseNeighbourAt(moments[versions[0].Entity], versions)
		if !isTimelessNeighbour(chosen.Header) {
			chosen.role = OutOfRange
		}
		return chosen
	})
}

// keepLink reports whether a relationship is emitted, and counts it if it is left out.
func (s *subjectReader) keepLink(link shownLink, neighbours map[format.Entity]choice) (bool, error) {
	end, leadsOut := s.outerEnd(link.Link)
	if leadsOut && neighbours[end].IsZero() {
		if !s.dropsDangling {
			return false, missingEnd(end, link.Entity)
		}
		s.counts.RelationshipsLost++
		return false, nil
	}

	hasOwnTime := !link.version.Time.IsZero()
	isDatedOutside := hasOwnTime && !s.selection.CoversVersion(&link.version)
	_, isCrossed := s.reached.Crossed[link.Entity]
	bringsItsEnds := isCrossed && hasOwnTime
	endsOutside := leadsOut && neighbours[end].role == OutOfRange && !bringsItsEnds
	if (isDatedOutside || endsOutside) && !s.query.Neighbors {
		s.counts.addLeftOut(s.typeOf(link.Index), 1)
		return false, nil
	}
	return true, nil
}
