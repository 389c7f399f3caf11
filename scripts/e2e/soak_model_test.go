package e2e

import (
	"maps"
	"slices"
	"time"
)

// Orders have a time from 2018 to 2022, and those before 2022 are due. Customers have none.
const (
	firstSoakYear  = 2018
	soakExpiryYear = 2019 // An expiry takes what is dated before it.
	soakCutoffYear = 2022

	allYears = 0 // in place of a year
)

func soakSettings(hasKeys bool) string {
	settings := `archive:
  before: 2022
  max_delete_percent: 100
  batch_size: 6
  rules: [{label: Order, time: at}]`
	if !hasKeys {
		settings += "\n  keys: {'*': []}"
	}
	return settings
}

// An entityState is one state of a node or a relationship. Each entity has a uuid of its own, and each edit raises its
// version.
type entityState struct {
	UUID     string
	Name     string // the label or type
	At       int64  // in epoch seconds; 0 for all but orders
	Version  int64
	From, To string // the uuids of a relationship's ends
}

func (e entityState) isRelationship() bool { return e.From != "" }
func (e entityState) year() int            { return time.Unix(e.At, 0).UTC().Year() }
func (e entityState) isDue() bool          { return e.Name == "Order" && e.year() < soakCutoffYear }
func (e entityState) isOld() bool          { return e.Name == "Order" && e.year() < soakExpiryYear }

// A location is where an entity should be.
type location int

const (
	inSource location = iota
	onlyInArchive
	deletedByApplication
	removedFromArchive // purged, and then erased or expired
)

// A modelEntity is what the model knows of one uuid.
type modelEntity struct {
	entityState // as last written
	where       location
	wasOld      bool     // some state that it has had is old enough to expire
	history     []string // when it was written, and with which year; for the log
}

// A model is all that the application wrote, and where each entity should be.
type model struct {
	entities  map[string]*modelEntity // by uuid
	written   map[entityState]bool
	deletions int // how many entities were seen to go in purges
	// recount says that the source went back, so that what was restored since counts as deleted once more.
	recount bool

	hasExpired bool
	// mayLose says whose documents the removal that is under way may take. It is nil at other times.
	mayLose func(entityState) bool
}

// filter returns entities in a fixed order, so that a seed makes the same choices.
func (m *model) filter(keep func(*modelEntity) bool) (found []*modelEntity) {
	for _, uuid := range slices.Sorted(maps.Keys(m.entities)) {
		if keep(m.entities[uuid]) {
			found = append(found, m.entities[uuid])
		}
	}
	return found
}

func (m *model) relationshipsOf(node *modelEntity) []*modelEntity {
	return m.filter(func(e *modelEntity) bool { return e.From == node.UUID || e.To == node.UUID })
}

// isOrEnds reports whether an entity has a uuid, or is an end of the relationship that has it.
func (m *model) isOrEnds(e *modelEntity, uuid string) bool {
	named := m.entities[uuid]
	return named != nil && (e == named || e.UUID == named.From || e.UUID == named.To)
}

// deletable says by uuid whether a purge should delete an entity. It should delete due nodes that have no relationship
// with an order that is not due, and the relationships of those nodes.
func (m *model) deletable() map[string]bool {
	deletable := map[string]bool{}
	for uuid, e := range m.entities {
		deletable[uuid] = e.where == inSource && e.isDue()
	}
	relationships := m.filter(func(e *modelEntity) bool { return e.isRelationship() && e.where == inSource })
	for _, r := range relationships {
		from, to := m.entities[r.From], m.entities[r.To]
		if to.Name == "Order" && from.isDue() != to.isDue() {
			deletable[r.From] = false
			deletable[r.To] = false
		}
	}
	for _, r := range relationships {
		deletable[r.UUID] = deletable[r.From] || deletable[r.To]
	}
	return deletable
}

// touchesOldData reports whether an entity is, or ends on, an order that was ever old enough to expire.
func (m *model) touchesOldData(e entityState) bool {
	if e.isRelationship() {
		return m.entities[e.From].wasOld || m.entities[e.To].wasOld
	}
	return m.entities[e.UUID].wasOld
}

// lostAnEnd reports whether the application has deleted an end of a relationship, so that it cannot be restored.
func (m *model) lostAnEnd(e *modelEntity) bool {
	if !e.isRelationship() {
		return false
	}
	return m.entities[e.From].where == deletedByApplication || m.entities[e.To].where == deletedByApplication
}

// purgedIn returns the purged nodes of a year, or of allYears, and their purged relationships.
func (m *model) purgedIn(year int) []*modelEntity {
	inYear := func(e *modelEntity) bool {
		return e.where == onlyInArchive && (year == allYears || (e.At != 0 && e.year() == year))
	}
	return m.filter(func(e *modelEntity) bool {
		if inYear(e) {
			return true
		}
		if e.where != onlyInArchive || !e.isRelationship() {
			return false
		}
		return inYear(m.entities[e.From]) || inYear(m.entities[e.To])
	})
}
