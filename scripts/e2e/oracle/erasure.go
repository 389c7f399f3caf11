package oracle

import (
	"slices"
)

// personalData names what a redaction takes: properties of customers, of orders, and of their relationships.
var personalData = []string{"email", "invoice", "share", "stars"}

// An Erasure is a request to remove a subject from the archive, or only some of its properties.
type Erasure struct {
	Subject
	Redact []string

	// entities has the nodes that the path reaches, and all relationships that they have ever had.
	entities []*entity
}

// PlanErasure returns the request for all of a subject.
func (m *Model) PlanErasure(s Subject) Erasure {
	t := m.reach(s)
	return Erasure{Subject: s, entities: m.where(func(e *entity) bool {
		return t.has(e) || t.has(e.start) || t.has(e.end)
	})}
}

// PlanRedaction returns the request for the personal data that the archive has of a subject. Redact is empty if it has
// none.
func (m *Model) PlanRedaction(s Subject) Erasure {
	erasure := m.PlanErasure(s)
	for _, key := range personalData {
		hasIt := func(e *entity) bool {
			return slices.ContainsFunc(m.versions(e), func(s *sighting) bool { return s.properties[key] != nil })
		}
		if slices.ContainsFunc(erasure.entities, hasIt) {
			erasure.Redact = append(erasure.Redact, key)
		}
	}
	return erasure
}

func (r Erasure) isRedaction() bool { return len(r.Redact) > 0 }

// blanks are the changes that remove the redacted properties.
func (r Erasure) blanks() properties {
	blanks := properties{}
	for _, key := range r.Redact {
		blanks[key] = nil
	}
	return blanks
}

// isInSource reports whether an entity is live, and has what is to be erased.
func (r Erasure) isInSource(e *entity) bool {
	hasIt := func(key string) bool { return e.properties[key] != nil }
	return e.fate == live && (!r.isRedaction() || slices.ContainsFunc(r.Redact, hasIt))
}

// SourceHas reports whether the source still has any of the archived data that an erasure takes.
func (m *Model) SourceHas(r Erasure) bool {
	return slices.ContainsFunc(r.entities, func(e *entity) bool {
		return r.isInSource(e) && (e.isNode() || len(m.versions(e)) > 0)
	})
}

// Forget has the application remove from the source what is about to be erased.
func (m *Model) Forget(r Erasure) {
	for _, e := range r.entities {
		switch {
		case !r.isInSource(e):
		case r.isRedaction():
			m.edit(e, r.blanks())
		default:
			m.remove(e)
		}
	}
}

// Erased tells the model that the archive has lost every version of the entities, or those properties of each.
func (m *Model) Erased(r Erasure) {
	for _, e := range r.entities {
		if r.isRedaction() {
			m.redact(e, r.blanks())
		} else {
			m.erase(e)
		}
	}
	m.replenish(r)
}

func (m *Model) erase(e *entity) {
	for _, run := range m.runs {
		delete(run.saw, e)
	}
	e.archived = nil
	e.expired = false
	e.parted = false
	e.withdrawn = false
	if e.fate == purged {
		e.fate = deleted
	}
	m.note(e, "erased")
}

func (m *Model) redact(e *entity, blanks properties) {
	for _, run := range m.runs {
		if s := run.saw[e]; s != nil {
			s.content = s.with(blanks)
		}
	}
	if e.fate == purged {
		e.content = e.with(blanks)
	}
	m.edited[e] = true // Another edit on top of this one might leave nothing by which to know it.
	m.note(e, "redacted")
}

// replenish keeps the application going: it replaces a subject that has left, and gives a customer a new address.
func (m *Model) replenish(r Erasure) {
	switch node := r.node; {
	case node.has("Sensor"):
		m.addDevice()
	case !node.has("Customer"):
	case node.fate != live:
		m.addCustomer()
	case node.properties["email"] == nil:
		m.edit(node, properties{"email": m.unique("mail")})
	}
}
