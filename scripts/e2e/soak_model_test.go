package e2e

import (
	"fmt"
	"maps"
	"slices"
	"time"
)

// Orders have a time from 2018 to 2022, and those before 2022 are due. Customers have none.
const (
	soakRules = `archive: {before: 2022, max_delete_percent: 100, batch_size: 6, rules: [{label: Order, time: at}]}`

	firstSoakYear, soakCutoffYear = 2018, 2022
)

// A fact is one state of a node or a relationship. Each has a uuid of its own, and each edit raises its version.
type fact struct {
	UUID, Name  string // the label or type
	At, Version int64
	From, To    string // the uuids of a relationship's ends
}

func (f fact) isLink() bool { return f.From != "" }
func (f fact) year() int    { return time.Unix(f.At, 0).UTC().Year() }
func (f fact) isDue() bool  { return f.Name == "Order" && f.year() < soakCutoffYear }

type whereabouts int

const (
	inSource whereabouts = iota
	purgedAway
	dropped // by the application
)

// A tracked entity is what the model knows of one uuid.
type tracked struct {
	fact  // as last written
	where whereabouts
}

// A model is all that the application wrote, and where each entity should be.
type model struct {
	entities  map[string]*tracked
	written   map[fact]bool
	deletions int // what was seen to go in a purge
}

// those returns entities in a fixed order, so that a seed makes the same choices.
func (m *model) those(keep func(*tracked) bool) (found []*tracked) {
	for _, uuid := range slices.Sorted(maps.Keys(m.entities)) {
		if keep(m.entities[uuid]) {
			found = append(found, m.entities[uuid])
		}
	}
	return found
}

func (m *model) linksOf(node *tracked) []*tracked {
	return m.those(func(e *tracked) bool { return e.From == node.UUID || e.To == node.UUID })
}

// deletable returns the uuids that a purge should delete: due nodes without a link to a newer one, and their links.
func (m *model) deletable() map[string]bool {
	doomed := map[string]bool{}
	for uuid, e := range m.entities {
		doomed[uuid] = e.where == inSource && e.isDue()
	}
	links := m.those(func(e *tracked) bool { return e.isLink() && e.where == inSource })
	for _, link := range links {
		if from, to := m.entities[link.From], m.entities[link.To]; to.Name == "Order" && from.isDue() != to.isDue() {
			doomed[link.From], doomed[link.To] = false, false
		}
	}
	for _, link := range links {
		doomed[link.UUID] = doomed[link.From] || doomed[link.To]
	}
	return doomed
}

// stranded reports whether a relationship has lost an end to the application, so that it cannot come back.
func (m *model) stranded(e *tracked) bool {
	return e.isLink() && (m.entities[e.From].where == dropped || m.entities[e.To].where == dropped)
}

// The application's statements. Each takes rows of facts.
const (
	matchEnds = "MATCH (a:Order {uuid: row.from}), (b {uuid: row.to}) "
	matchNode = "MATCH (e {uuid: row.uuid}) "
	matchLink = "MATCH (:Order {uuid: row.from})-[e {uuid: row.uuid}]->() "
)

// write applies a statement to each entity, and requires that it met them all.
func (s *soak) write(statement string, entities []*tracked) {
	if len(entities) == 0 {
		return
	}
	rows := make([]any, len(entities))
	for i, e := range entities {
		s.entities[e.UUID], s.written[e.fact] = e, true
		row := map[string]any{"uuid": e.UUID, "version": e.Version, "from": e.From, "to": e.To}
		if rows[i] = row; e.At != 0 {
			row["at"] = e.At
		}
	}
	if met := s.source.Int("UNWIND $rows AS row "+statement+" RETURN count(*)", map[string]any{"rows": rows}); met != int64(len(rows)) {
		s.t.Fatalf("%s met %d of %v", statement, met, rows)
	}
	s.figures["application writes"] += len(rows)
}

func (s *soak) create(name string, count int, fill func(*fact)) (made []*tracked) {
	for i := range count {
		made = append(made, &tracked{fact: fact{UUID: fmt.Sprint(name, len(s.entities)+i), Name: name, Version: 1}})
		fill(&made[i].fact)
	}
	statement := "CREATE (e:" + name + ")"
	if count > 0 && made[0].isLink() {
		statement = matchEnds + "CREATE (a)-[e:" + name + "]->(b)"
	}
	s.write(statement+" SET e = {uuid: row.uuid, version: row.version, at: row.at}", made)
	return made
}

// someTime is one of few, so that a node often takes the id of another with the same time.
func (s *soak) someTime() int64 {
	return time.Date(firstSoakYear+s.random.IntN(soakCutoffYear-firstSoakYear+1), time.Month(1+6*s.random.IntN(2)), 1, 0, 0, 0, 0, time.UTC).Unix()
}

// some returns up to limit live entities that have one of these labels or types.
func (s *soak) some(limit int, names ...string) []*tracked {
	live := s.those(func(e *tracked) bool { return e.where == inSource && slices.Contains(names, e.Name) })
	s.random.Shuffle(len(live), func(i, j int) { live[i], live[j] = live[j], live[i] })
	return live[:min(limit, len(live))]
}

// work is the application: it deletes, edits, moves times and creates.
func (s *soak) work() {
	s.logf("the application works")
	drop := func(e *tracked) {
		if e.where == inSource {
			e.where = dropped
		}
	}
	links := s.some(s.random.IntN(4), "BY", "NEXT")
	s.write(matchLink+"DELETE e", links)
	nodes := slices.Concat(s.some(s.random.IntN(3), "Order"), s.some(s.random.IntN(10)/9, "Customer"))
	s.write(matchNode+"DETACH DELETE e", nodes)
	for _, e := range slices.Concat(links, nodes) {
		drop(e)
		for _, link := range s.linksOf(e) {
			drop(link)
		}
	}

	nodes, links = s.some(s.random.IntN(25), "Order", "Customer"), s.some(s.random.IntN(25), "BY", "NEXT")
	for _, e := range slices.Concat(nodes, links) {
		if e.Version++; e.At != 0 && s.random.IntN(3) == 0 {
			e.At = s.someTime()
		}
	}
	s.write(matchNode+"SET e.version = row.version, e.at = row.at", nodes)
	s.write(matchLink+"SET e.version = row.version", links)

	s.create("Customer", 4-len(s.some(4, "Customer")), func(*fact) {})
	fresh := s.create("Order", 6+s.random.IntN(8), func(f *fact) { f.At = s.someTime() })
	s.create("BY", len(fresh), func(f *fact) { f.From, f.To, fresh = fresh[0].UUID, s.some(1, "Customer")[0].UUID, fresh[1:] })
	s.create("NEXT", 2+s.random.IntN(5), func(f *fact) { f.From, f.To = s.some(1, "Order")[0].UUID, s.some(1, "Order")[0].UUID })
}
