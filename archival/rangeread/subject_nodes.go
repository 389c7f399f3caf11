package rangeread

import (
	"context"
	"fmt"
	"slices"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/subject"
)

// A subjectReader is the state of one reading of some subjects. It chooses all by headers, and then fetches that.
type subjectReader struct {
	*reader
	// headers has the versions of the nodes that the paths lead to.
	headers map[format.Entity][]format.Header
	// selected has those of them that the range selects by their time and their labels.
	selected map[format.Entity]bool
	reached  subject.Reached
	// given has the subjects and the reached nodes that the range does not leave out.
	given map[format.Entity]choice
}

// readSubjects emits the subjects, what their paths reach, the relationships among those, and their neighbours.
func (r *reader) readSubjects(ctx context.Context) error {
	r.meter.Begin("following the paths", 0, 0)
	if _, err := r.subjectHeaders(ctx); err != nil {
		return err
	}
	s := &subjectReader{reader: r}
	if err := s.reach(ctx); err != nil {
		return err
	}
	if err := s.chooseGiven(); err != nil {
		return err
	}
	links, err := s.chooseLinks(ctx)
	if err != nil {
		return err
	}
	return s.emitGraph(ctx, links)
}

// reach follows the paths, and keeps those that end in the range.
func (s *subjectReader) reach(ctx context.Context) error {
	trails, err := subject.Walk(ctx, s.archive, s.timeline, s.query.Selection)
	if err != nil {
		return err
	}
	s.headers, err = subject.ReadHeaders(ctx, s.archive, trails.Nodes())
	if err != nil {
		return err
	}
	if err := s.noteSelected(ctx); err != nil {
		return err
	}

	bounds := subject.Bounds{Runs: subject.Always, Holds: s.holdsStep}
	if !s.query.All && s.moment.Run != 0 {
		bounds.Runs = subject.Span{First: min(s.moment.Began, s.moment.Run), Last: s.moment.Run}
	}
	s.reached = trails.Within(bounds)

	s.counts.Notes = append(s.counts.Notes, trails.Warnings()...)
	if !s.query.All && len(s.selected) == 0 && !s.reached.CrossesDue {
		s.counts.Notes = append(s.counts.Notes, "neither the subject nor anything on its paths has a time in the range")
	}
	return nil
}

// noteSelected reads documents only if the query has labels, which no header shows.
func (s *subjectReader) noteSelected(ctx context.Context) error {
	s.selected = map[format.Entity]bool{}
	var refs []format.Ref
	for node, versions := range s.headers {
		if chosen := s.chooseSelected(versions); chosen.role == Selected {
			s.selected[node] = true
			refs = append(refs, chosen.Ref())
		}
	}
	if len(s.query.Labels) == 0 {
		return nil
	}
	return s.eachVersion(ctx, format.KindNode, refs, func(page []archival.Version) error {
		for _, version := range page {
			if !s.matchesLabels(version.Content) {
				delete(s.selected, version.Entity)
			}
		}
		return nil
	})
}

// holdsStep reports whether a path that ends with this due relationship ends in the range.
func (s *subjectReader) holdsStep(link *subject.Link, near, far format.Entity) bool {
	hasOwnTime := !link.Due.Time.IsZero()
	switch {
	case !link.IsDue():
		return false
	case s.selected[far]:
		return true
	case hasOwnTime:
		return s.selection.SelectsRelationshipsByTime() && s.selection.CoversVersion(&link.Due)
	}
	return s.selected[near]
}

// chooseGiven chooses a version of each reached node, and leaves out the timed ones that a period does not have.
func (s *subjectReader) chooseGiven() error {
	s.given = map[format.Entity]choice{}
	for node := range s.reached.Nodes {
		chosen := s.chooseSelected(s.headers[node])
		if chosen.IsZero() || (chosen.role == Selected && !s.selected[node]) {
			chosen = s.chooseNeighbourAt(s.momentOfNode(node), s.headers[node])
		}
		switch {
		case chosen.IsZero() && !s.dropsDangling:
			return damaged(fmt.Errorf("the node %s, which is on a path, is missing", node))
		case chosen.IsZero():
		case chosen.role != OutOfRange || s.query.All || s.query.Neighbors || slices.Contains(s.query.Subjects, node):
			s.given[node] = chosen
		}
	}
	return nil
}

// momentOfNode is the range's moment, unless a reached node had left the paths before that. An account that has got
// another owner is thus shown as it was under the subject.
func (s *subjectReader) momentOfNode(node format.Entity) moment {
	var last format.RunID
	for _, span := range s.reached.Nodes[node] {
		last = max(last, span.Last)
	}
	then := s.moment
	then.Run = min(then.Run, last)
	return then
}
