package oracle

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

const outOfRange = "_OutOfRange"

// A Range is what an export or a restore is asked for. The zero value is the whole archive.
type Range struct {
	From, To  time.Time // To is not in it
	Neighbors bool
}

// Months is the range of some months. The month of Epoch has the number 0.
func Months(first, count int) Range {
	return Range{From: Epoch.AddDate(0, first, 0), To: Epoch.AddDate(0, first+count, 0)}
}

// Flags name the range on a command line.
func (r Range) Flags() []string {
	flags := []string{"--all"}
	if !r.IsAll() {
		flags = []string{"--from", r.From.Format(time.DateOnly), "--to", r.To.Add(-day).Format(time.DateOnly)}
	}
	if r.Neighbors {
		flags = append(flags, "--neighbors")
	}
	return flags
}

// IsAll reports whether the range is the whole archive, which is never closed.
func (r Range) IsAll() bool { return r.To.IsZero() }

func (r Range) contains(s *sighting) bool {
	return s.isTimed() && (r.IsAll() || (!s.time.Before(r.From) && s.time.Before(r.To)))
}

// selects reports whether an entity is in the range by its time.
func (r Range) selects(e *entity) bool {
	return e.isArchived() && !e.withdrawn && r.contains(e.archived)
}

// An Expectation is what an export of a range must hold.
type Expectation struct {
	Graph
	LinksLeftOut int
	// Closed says that all cutoffs of a run have passed the range's end. Until then it must warn.
	Closed bool
	// Split has the labels of which it holds one node as two, of which it must warn too.
	Split []string
	// TimedData stands for the range's own nodes and relationships. While it is the same, a closed range is the same.
	TimedData string
}

// Expect returns the graph as it was when a range was archived, less whatever has a time outside the range.
func (m *Model) Expect(r Range) Expectation {
	closing := m.closingRun(r)
	x := rangeBuilder{Model: m, builder: newBuilder(), asked: r, closing: closing}
	if closing < 0 {
		x.closing = len(m.runs) - 1
	}
	for _, node := range m.where(func(e *entity) bool { return e.isNode() && r.selects(e) }) {
		x.add(node, node.archived.content)
	}
	x.addContext()
	links := m.where(x.isCandidate)
	leftOut := x.addLinks(links)

	var timedData strings.Builder
	for _, e := range slices.Concat(m.where(r.selects), links) {
		fmt.Fprintln(&timedData, e.serial, e.archived)
	}
	return Expectation{
		Graph:        x.Graph,
		LinksLeftOut: leftOut,
		Closed:       closing >= 0,
		Split:        x.splitLabels(),
		TimedData:    timedData.String(),
	}
}

// closingRun returns the index of the first run whose cutoffs have all passed a range's end, or -1.
func (m *Model) closingRun(r Range) int {
	return slices.IndexFunc(m.runs, func(run run) bool { return !r.IsAll() && !run.earliestCutoff.Before(r.To) })
}

// firstRunPast returns the index of the first run with a cutoff after a time, or -1.
func (m *Model) firstRunPast(at time.Time) int {
	return slices.IndexFunc(m.runs, func(run run) bool { return run.latestCutoff.After(at) })
}

// A builder makes a Graph of entities.
type builder struct {
	Graph
	added map[*entity]*element
}

func newBuilder() *builder { return &builder{added: map[*entity]*element{}} }

// add adds an entity, unless it is there. The ends of a relationship must be.
func (b *builder) add(e *entity, c content) {
	if b.added[e] != nil {
		return
	}
	added := &element{content: c, entity: e, start: b.added[e.start], end: b.added[e.end]}
	b.added[e] = added
	if e.isNode() {
		b.nodes = append(b.nodes, added)
	} else {
		b.relationships = append(b.relationships, added)
	}
}

type rangeBuilder struct {
	*Model
	*builder
	asked   Range
	closing int // the index of the closing run, or of the run that stands in for it
}

// addContext adds the context as the closing run saw it, and the nodes that the application has deleted from it since
// a cutoff passed the range's start, with the relationships that they had then.
func (x rangeBuilder) addContext() {
	first := x.firstRunPast(x.asked.From)
	context := map[*entity]*sighting{}
	for _, e := range x.entities {
		last, s := x.lastSighting(e, x.closing)
		if s == nil || !s.context || x.asked.selects(e) {
			continue
		}
		wasDeletedWithANode := last < x.closing &&
			(e.isNode() || x.runs[last+1].saw[e.start] == nil || x.runs[last+1].saw[e.end] == nil)
		hasItsEnds := e.isNode() || (context[e.start] != nil && context[e.end] != nil)
		if hasItsEnds && (last == x.closing || (wasDeletedWithANode && last >= first)) {
			context[e] = s
			x.add(e, s.content)
		}
	}
}

// isCandidate reports whether an entity is an archived relationship that is in the range, or on one of its nodes.
func (x rangeBuilder) isCandidate(r *entity) bool {
	if r.isNode() || !r.isArchived() || r.withdrawn {
		return false
	}
	return x.asked.selects(r) || slices.ContainsFunc(r.ends(), x.asked.selects)
}

// addLinks adds the due relationships, and the ends that the range lacks. It returns how many it leaves out.
func (x rangeBuilder) addLinks(links []*entity) (leftOut int) {
	lacking := map[*entity]*sighting{}
	for _, r := range links {
		for _, end := range r.ends() {
			if x.added[end] == nil && lacking[end] == nil {
				lacking[end] = x.lackingEnd(end, links)
			}
		}
	}
	isOutside := func(end *entity) bool { return lacking[end] != nil && lacking[end].isTimed() }
	for _, r := range links {
		leadsOutside := r.archived.isTimed() || slices.ContainsFunc(r.ends(), isOutside)
		if leadsOutside && !x.asked.selects(r) && !x.asked.Neighbors {
			leftOut++
			continue
		}
		for _, end := range r.ends() {
			if isOutside(end) {
				x.add(end, lacking[end].withLabel(outOfRange))
			} else if lacking[end] != nil {
				x.add(end, lacking[end].content)
			}
		}
		x.add(r, r.archived.content)
	}
	return leftOut
}

// lackingEnd returns a node as the closing run saw it or, if only later data touches it, as that was first archived.
func (x rangeBuilder) lackingEnd(end *entity, links []*entity) *sighting {
	linked := slices.IndexFunc(x.runs, func(run run) bool {
		return slices.ContainsFunc(links, func(r *entity) bool {
			return slices.Contains(r.ends(), end) && run.saw[r] != nil && run.saw[r].due
		})
	})
	_, s := x.lastSighting(end, max(x.closing, linked))
	return s
}

// lastSighting looks back from the run with an index. The sighting is nil if no run up to that one saw the entity.
func (m *Model) lastSighting(e *entity, upTo int) (index int, _ *sighting) {
	for index = upTo; index >= 0; index-- {
		if s := m.runs[index].saw[e]; s != nil {
			return index, s
		}
	}
	return index, nil
}

func (x rangeBuilder) splitLabels() (labels []string) {
	for _, node := range x.nodes {
		if x.added[node.entity.formerSelf] != nil && !slices.Contains(labels, node.entity.names[0]) {
			labels = append(labels, node.entity.names[0])
		}
	}
	return labels
}
