package rangeread

import (
	"context"
	"maps"
	"slices"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
)

// emitGraph emits the given nodes, the neighbours that the kept links need, and then those links.
func (s *subjectReader) emitGraph(ctx context.Context, links []shownLink) error {
	neighbours, err := s.chooseLinkedNeighbours(ctx, links)
	if err != nil {
		return err
	}
	nodes := maps.Clone(s.given)
	var refs []format.Ref
	for _, link := range links {
		isKept, err := s.keepLink(link, neighbours)
		if err != nil {
			return err
		}
		if !isKept {
			continue
		}
		refs = append(refs, link.version.Ref())
		if neighbour, leadsOut := s.outerEnd(link.Link); leadsOut {
			nodes[neighbour] = neighbours[neighbour]
		}
	}

	s.meter.Begin(s.verb+" nodes", 0, 0)
	if err := s.emitChosen(ctx, nodes, emittedFlag); err != nil {
		return err
	}
	s.countSubjects()
	s.meter.Begin(s.verb+" relationships", 0, int64(len(refs)))
	return s.eachVersion(ctx, format.KindRelationship, refs, func(page []archival.Version) error {
		relationships := asRelationships(page)
		s.connectEnds(relationships)
		s.meter.Advance(int64(len(page)), 0)
		return s.emitRelationships(ctx, relationships)
	})
}

// countSubjects moves the subjects from the context nodes to the nodes. They were asked for, so a reading that has
// nothing else is not empty.
func (s *subjectReader) countSubjects() {
	for _, node := range s.query.Subjects {
		if s.given[node].role != Selected {
			s.counts.ContextNodes--
			s.counts.Nodes++
		}
	}
}

// eachVersion passes visit each of any number of versions once, and fails if one is missing or damaged.
func (s *scope) eachVersion(
	ctx context.Context, kind format.Kind, refs []format.Ref, visit func([]archival.Version) error,
) error {
	for batch := range slices.Chunk(refs, lookUpBatchSize) {
		if err := s.archive.ReadVersions(ctx, kind, batch, visit); err != nil {
			return err
		}
	}
	return nil
}
