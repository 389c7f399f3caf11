package oracle

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/coldgraph/coldgraph/scripts/testbed"
)

// A Model is the application, and its memory of all that the source has ever held.
type Model struct {
	Variant
	// Statistics counts what has happened, so that a test can require that it did.
	Statistics map[string]int

	t      testing.TB
	source *testbed.Graph
	random *rand.Rand

	entities  []*entity // by serial
	occupants map[sourceID]*entity
	uniques   map[string]bool // the unique values that were handed out

	night     int
	cutoff    time.Time
	runs      []run
	labelSets map[string]bool // of the context
	// expiredBefore is the date of the last expiry. No expiry has an earlier date than the one before it.
	expiredBefore time.Time
	// edited has the nodes that were edited since the last run. Each edit leaves a node recognisable, but two may not.
	edited map[*entity]bool
}

// Neo4j numbers nodes and relationships apart.
type sourceID struct {
	isNode bool
	id     int64
}

type fate int

const (
	live    fate = iota
	deleted      // by the application
	purged
)

// An entity is a node or a relationship, through all of its edits, purges and restores.
type entity struct {
	content
	serial     int
	id         int64
	start, end *entity // of a relationship
	fate       fate
	deletedOn  int // the day
	purgedOn   int // the night
	// formerSelf is the node that this one was, before all that could tell it from others was edited.
	formerSelf *entity

	// archived is how the last run that found it due saw it.
	archived *sighting
	// expired says that the archive lacks that sighting: an expiry has removed it, or a copy has passed over it since.
	expired bool
	// firstArchived is the index of the run since which the archive has had it as due.
	firstArchived int
	// parted says that a run has since found it deleted, or taken from its owner.
	parted bool
	// withdrawn says that what it was taken from lived on.
	withdrawn bool

	contents []content // all that it has had
	history  []string
}

func (e *entity) isNode() bool { return e.start == nil }

func (e *entity) isArchived() bool { return e.archived != nil && !e.expired }

func (e *entity) ends() []*entity { return []*entity{e.start, e.end} }

func (e *entity) story() string {
	return fmt.Sprintf("#%d%s: %s", e.serial, e.pattern(), strings.Join(e.history, "; "))
}

// with returns the content with some properties changed. A nil value removes one.
func (c content) with(changes properties) content {
	changed := properties{}
	maps.Copy(changed, c.properties)
	maps.Copy(changed, changes)
	maps.DeleteFunc(changed, func(_ string, value any) bool { return value == nil })
	return content{c.names, changed}
}

// note adds to an entity's history. Day n comes before night n.
func (m *Model) note(e *entity, format string, args ...any) {
	when := "day"
	if len(m.runs) == m.night && m.night > 0 {
		when = "night"
	}
	e.history = append(e.history, fmt.Sprintf("%s %d ", when, m.night)+fmt.Sprintf(format, args...))
}

func (m *Model) where(holds func(*entity) bool) (found []*entity) {
	for _, e := range m.entities {
		if holds(e) {
			found = append(found, e)
		}
	}
	return found
}

func (m *Model) live() []*entity { return m.where(func(e *entity) bool { return e.fate == live }) }

// all returns the live entities with a label or a type.
func (m *Model) all(name string) []*entity {
	return m.where(func(e *entity) bool { return e.fate == live && e.has(name) })
}

// links returns a node's live relationships of some types, or of any.
func (m *Model) links(node *entity, types ...string) []*entity {
	return m.where(func(r *entity) bool {
		isWanted := len(types) == 0 || slices.ContainsFunc(types, r.has)
		return r.fate == live && (r.start == node || r.end == node) && isWanted
	})
}

// create adds a node. Colons part its labels.
func (m *Model) create(labels string, values properties) *entity {
	names := strings.FieldsFunc(labels, func(r rune) bool { return r == ':' })
	slices.Sort(names)
	node := &entity{content: content{names: names}.with(values)}
	node.id = m.source.Int("CREATE (n"+node.pattern()+") SET n = $values RETURN id(n)",
		properties{"values": node.properties})
	return m.admit(node)
}

func (m *Model) link(start *entity, relationshipType string, end *entity, values properties) *entity {
	r := &entity{content: content{names: []string{relationshipType}}.with(values), start: start, end: end}
	r.id = m.source.Int("MATCH (a) WHERE id(a) = $start MATCH (b) WHERE id(b) = $end "+
		"CREATE (a)-[r"+r.pattern()+"]->(b) SET r = $values RETURN id(r)",
		properties{"start": start.id, "end": end.id, "values": r.properties})
	return m.admit(r)
}

// admit returns the entity as which the model knows what was just created.
func (m *Model) admit(e *entity) *entity {
	previous := m.occupants[sourceID{e.isNode(), e.id}]
	if previous != nil && previous.id != e.id { // A restore has given it another id.
		previous = nil
	}
	if previous != nil && m.passesFor(e, previous) {
		previous.fate = live
		previous.content = e.content
		previous.contents = append(previous.contents, e.content)
		m.note(previous, "made again under its id, as %s", e.content)
		m.Statistics["deleted entities made again under their id"]++
		return previous
	}
	m.register(e)
	m.note(e, "created with id %d", e.id)
	if previous != nil {
		m.note(e, "took that id from #%d%s", previous.serial, previous.pattern())
		m.countReuse(e, previous)
	}
	return e
}

// passesFor reports whether a new entity has the id and the content, or the id and the ends, of one that was deleted
// since the last run. Nobody who looks only at night can tell that from an edit, so it counts as the same entity.
func (m *Model) passesFor(e, previous *entity) bool {
	if previous.fate != deleted || previous.deletedOn != m.night {
		return false
	}
	if e.isNode() {
		return e.String() == previous.String()
	}
	return e.pattern() == previous.pattern() && e.start == previous.start && e.end == previous.end
}

func (m *Model) register(e *entity) {
	e.serial = len(m.entities)
	e.contents = []content{e.content}
	m.entities = append(m.entities, e)
	m.occupants[sourceID{e.isNode(), e.id}] = e
}

// The statistics on ids that were used again.
const (
	PurgedNodeIDs         = "ids of purged nodes used again"
	PurgedRelationshipIDs = "ids of purged relationships used again"
	PurgedIDsInOneLabel   = "ids of purged nodes used again under the same label"
	DeletedNodeIDs        = "ids of deleted nodes used again"
)

func (m *Model) countReuse(e, previous *entity) {
	switch {
	case e.isNode() && previous.fate == deleted:
		m.Statistics[DeletedNodeIDs]++
	case e.isNode():
		m.Statistics[PurgedNodeIDs]++
		if e.pattern() == previous.pattern() {
			m.Statistics[PurgedIDsInOneLabel]++
		}
	case previous.fate == purged:
		m.Statistics[PurgedRelationshipIDs]++
	}
}

// write runs a clause on an entity, which it calls e.
func (m *Model) write(e *entity, clause string) {
	pattern := "()-[e]->()"
	if e.isNode() {
		pattern = "(e)"
	}
	statement := "MATCH " + pattern + " WHERE id(e) = $id " + clause + " RETURN count(*)"
	if m.source.Int(statement, properties{"id": e.id, "values": e.properties}) != 1 {
		m.t.Fatalf("night %d: the source lacks %s", m.night, e.story())
	}
}

func (m *Model) edit(e *entity, changes properties) {
	m.change(e, e.with(changes))
	m.write(e, "SET e = $values")
	m.note(e, "set%s", content{properties: changes})
}

func (m *Model) addLabel(node *entity, label string) {
	m.change(node, node.withLabel(label))
	m.write(node, "SET e:"+label)
	m.note(node, "got the label %s", label)
}

func (m *Model) change(e *entity, to content) {
	e.content = to
	e.contents = append(e.contents, to)
	m.edited[e] = true
}

// editBeyondRecognition edits a node that has nothing else to tell it from others. The archive is bound to hold it as
// two nodes, so the model does too.
func (m *Model) editBeyondRecognition(node *entity, changes properties) {
	successor := &entity{content: node.with(changes), id: node.id, formerSelf: node}
	m.register(successor)
	m.write(successor, "SET e = $values")
	m.edited[successor] = true
	node.fate = deleted
	m.note(node, "edited beyond recognition, into #%d", successor.serial)
	m.note(successor, "came of #%d, with id %d", node.serial, node.id)
	for _, r := range m.links(node) {
		r.fate = deleted
		next := &entity{content: r.content, id: r.id, start: r.start, end: r.end}
		if r.start == node {
			next.start = successor
		} else {
			next.end = successor
		}
		m.register(next)
		m.note(r, "became #%d with its end", next.serial)
		m.note(next, "came of #%d, with id %d", r.serial, r.id)
	}
}

// remove deletes entities, and the relationships of the nodes among them.
func (m *Model) remove(entities ...*entity) {
	for _, e := range entities {
		m.remove(m.links(e)...)
		m.write(e, "DELETE e")
		e.fate = deleted
		e.deletedOn = m.night
		m.note(e, "deleted")
	}
}
