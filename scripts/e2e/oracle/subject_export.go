package oracle

import (
	"maps"
	"slices"
)

// The statistics on subjects.
const (
	SubjectExports = "subjects exported"
	// TimedNodesOfSubjects counts those that an export had to have.
	TimedNodesOfSubjects = "timed nodes in the exports of subjects"
)

// SubjectDiff says what is wrong with the export of a subject. Its timed data must be exactly the model's. The context
// is bounded: it has each node on the path, and beyond those only their neighbours, each in a version that was stored.
func (m *Model) SubjectDiff(s Subject, got Graph) string {
	t := m.follow(s)
	all := Range{}
	isTimedData := func(node *entity) bool { return t.has(node) && all.selects(node) }

	var required []*element
	for _, e := range m.entities {
		switch {
		case isTimedData(e):
			required = append(required, &element{content: e.archived.content, entity: e})
			m.Statistics[TimedNodesOfSubjects]++
		case m.isRequiredLink(e, t):
			required = append(required, m.dueLink(e))
		}
	}
	m.Statistics[SubjectExports]++
	p := pair(required, got.elements(), (*element).outline)

	// What is left over must be the context of the path, or a relationship that the path may have.
	near := m.neighbourhood(t)
	strangers := slices.DeleteFunc(slices.Clone(p.surplus), func(e *element) bool {
		return slices.ContainsFunc(near, func(candidate *entity) bool { return m.mayBeShownAs(candidate, e, t) })
	})
	var absent []*element
	for _, node := range m.where(func(e *entity) bool { return t.has(e) && !isTimedData(e) }) {
		if !slices.ContainsFunc(got.nodes, node.resembles) {
			absent = append(absent, &element{content: node.content, entity: node})
		}
	}
	return m.list("Missing", slices.Concat(p.missing, absent)) + m.list("Not of the subject", strangers)
}

// isRequiredLink reports whether an entity is a due relationship that the path has crossed, or that leads from its
// timed data to a node that never had a time.
func (m *Model) isRequiredLink(r *entity, t trails) bool {
	if r.isNode() || !r.isArchived() || r.withdrawn {
		return false
	}
	if t.crossed[r] {
		return true
	}
	leadsOut := func(near, far *entity) bool {
		return t.has(near) && Range{}.selects(near) && !m.wasEverTimed(far)
	}
	return leadsOut(r.start, r.end) || leadsOut(r.end, r.start)
}

func (m *Model) wasEverTimed(node *entity) bool {
	return slices.ContainsFunc(m.runs, func(run run) bool { return run.saw[node] != nil && run.saw[node].isTimed() })
}

func (m *Model) dueLink(r *entity) *element {
	end := func(node *entity) *element {
		if node.isArchived() {
			return &element{content: node.archived.content}
		}
		return &element{content: node.content}
	}
	return &element{content: r.archived.content, entity: r, start: end(r.start), end: end(r.end)}
}

// neighbourhood returns the nodes on a path, their relationships, and the other ends of those.
func (m *Model) neighbourhood(t trails) []*entity {
	near := slices.Collect(maps.Keys(t.nodes))
	for _, r := range m.storedLinks(t.has) {
		near = append(near, r, r.start, r.end)
	}
	return near
}

// mayBeShownAs reports whether an element beyond the required ones can stand for an entity near a path.
func (m *Model) mayBeShownAs(e *entity, shown *element, t trails) bool {
	switch {
	case !e.resembles(shown):
		return false
	case e.isNode() && t.has(e):
		return !Range{}.selects(e)
	case e.isNode():
		return !m.wasEverTimed(e) || m.wasEverContext(e)
	case m.wasEverContext(e):
		return true
	}
	// An account's payments are not those of its earlier or later owners.
	wasOnThePath := func(end *entity) bool { return slices.Contains(t.nodes[end], e.firstArchived) }
	return !e.withdrawn && slices.ContainsFunc(e.ends(), wasOnThePath)
}

func (m *Model) wasEverContext(e *entity) bool { return m.isContextSince(e, 0) }
