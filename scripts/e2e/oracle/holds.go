package oracle

import "slices"

// A Hold is a legal hold on a subject or, if it has none, on a range.
type Hold struct {
	Subject *Subject
	Range   Range
}

// Flags name what is held on a command line.
func (h Hold) Flags() []string {
	if h.Subject != nil {
		return h.Subject.Flags()
	}
	return h.Range.Flags()
}

// A cover is what a hold needs of the archive as it is now.
type cover struct {
	// entities has the nodes and relationships that it keeps from expiring.
	entities map[*entity]bool
	// ends has the nodes on which those relationships end.
	ends map[*entity]bool
	// The context is needed as the runs with these indices, and those between them, saw it.
	firstRun, lastRun int
}

// coverOf returns an empty cover for nil.
func (m *Model) coverOf(h *Hold) cover {
	c := cover{entities: map[*entity]bool{}, ends: map[*entity]bool{}, lastRun: -1}
	var held []*entity
	switch {
	case h == nil:
	case h.Subject != nil:
		held = m.neighbourhood(m.reach(*h.Subject))
	default:
		held = m.where(func(e *entity) bool {
			isDatedInside := func(e *entity) bool { return e.isArchived() && h.Range.contains(e.archived) }
			return isDatedInside(e) || (!e.isNode() && e.isArchived() && slices.ContainsFunc(e.ends(), isDatedInside))
		})
		c.firstRun = m.firstRunPast(h.Range.From)
		c.lastRun = len(m.runs) - 1 // Any run may have added late data, with the context that it touches.
	}
	for _, e := range held {
		c.entities[e] = true
		if !e.isNode() {
			c.ends[e.start] = true
			c.ends[e.end] = true
		}
	}
	return c
}

// Forbids reports whether a hold on a subject stands in the way of an erasure.
func (m *Model) Forbids(h Hold, r Erasure) bool {
	held := m.coverOf(&h).entities
	return slices.ContainsFunc(r.entities, func(e *entity) bool { return held[e] })
}

// SubjectUnder returns a node that a hold covers. Of a range, it is a customer whom the range shows.
func (m *Model) SubjectUnder(h Hold) Subject {
	if h.Subject != nil {
		return h.Subject.Alone()
	}
	customers := slices.DeleteFunc(m.Expect(h.Range).nodes, func(node *element) bool { return !node.has("Customer") })
	customer := oneOf(m, customers...)
	return Subject{node: customer.entity, key: "Customer:id=" + customer.properties["id"].(string)}
}
