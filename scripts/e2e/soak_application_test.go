package e2e

import (
	"fmt"
	"slices"
	"time"
)

// The beginnings of the application's statements. Each row is an entityState.
const (
	matchEnds         = "MATCH (a:Order {uuid: row.from}), (b {uuid: row.to}) "
	matchNode         = "MATCH (e {uuid: row.uuid}) "
	matchRelationship = "MATCH (:Order {uuid: row.from})-[e {uuid: row.uuid}]->() "
)

// runApplication makes the random writes of an application, in the source and in the model.
func (s *soak) runApplication() {
	s.logf("the application works")
	s.deleteSome()
	s.editSome()
	s.createSome()
}

func (s *soak) deleteSome() {
	relationships := s.sampleLive(s.random.IntN(4), "BY", "NEXT")
	s.write(matchRelationship+"DELETE e", relationships)
	for _, relationship := range relationships {
		relationship.where = deletedByApplication
	}
	s.deleteNodes(s.sampleLive(s.random.IntN(3), "Order"))
	s.deleteNodes(s.sampleLive(s.random.IntN(10)/9, "Customer")) // one, every tenth time
}

func (s *soak) deleteNodes(nodes []*modelEntity) {
	s.write(matchNode+"DETACH DELETE e", nodes)
	for _, node := range nodes {
		for _, e := range append(s.relationshipsOf(node), node) {
			if e.where == inSource {
				e.where = deletedByApplication
			}
		}
	}
}

// editSome raises versions, and moves the times of a third of the orders that it edits.
func (s *soak) editSome() {
	nodes := s.sampleLive(s.random.IntN(25), "Order", "Customer")
	relationships := s.sampleLive(s.random.IntN(25), "BY", "NEXT")
	for _, e := range slices.Concat(nodes, relationships) {
		e.Version++
		if e.At != 0 && s.random.IntN(3) == 0 {
			e.At = s.randomTime()
		}
	}
	s.write(matchNode+"SET e.version = row.version, e.at = row.at", nodes)
	s.write(matchRelationship+"SET e.version = row.version", relationships)
}

// createSome brings the customers back to four, adds orders by them, and joins random orders.
func (s *soak) createSome() {
	const customers = 4
	missing := customers - len(s.sampleLive(customers, "Customer"))
	s.create("Customer", missing, func(int, *entityState) {})
	orders := s.create("Order", 6+s.random.IntN(8), func(_ int, e *entityState) { e.At = s.randomTime() })
	s.create("BY", len(orders), func(i int, e *entityState) {
		e.From = orders[i].UUID
		e.To = s.sampleLive(1, "Customer")[0].UUID
	})
	s.create("NEXT", 2+s.random.IntN(5), func(_ int, e *entityState) {
		e.From = s.sampleLive(1, "Order")[0].UUID
		e.To = s.sampleLive(1, "Order")[0].UUID
	})
}

// create adds count entities with a label or type. Each gets its time or its ends from fill. Two more properties repeat
// the uuid, so that no edit changes half of a node's properties.
func (s *soak) create(name string, count int, fill func(i int, e *entityState)) (made []*modelEntity) {
	for i := range count {
		state := entityState{UUID: fmt.Sprint(name, len(s.entities)+i), Name: name, Version: 1}
		fill(i, &state)
		made = append(made, &modelEntity{entityState: state})
	}
	statement := "CREATE (e:" + name + ")"
	if count > 0 && made[0].isRelationship() {
		statement = matchEnds + "CREATE (a)-[e:" + name + "]->(b)"
	}
	const properties = "{uuid: row.uuid, serial: row.uuid, code: row.uuid, version: row.version, at: row.at}"
	s.write(statement+" SET e = "+properties, made)
	return made
}

// write notes the entities' states in the model, applies a statement to each, and requires that it matched them all.
func (s *soak) write(statement string, entities []*modelEntity) {
	if len(entities) == 0 {
		return
	}
	rows := make([]any, len(entities))
	for i, e := range entities {
		s.entities[e.UUID] = e
		s.written[e.entityState] = true
		e.wasOld = e.wasOld || e.isOld()
		e.history = append(e.history, fmt.Sprintf("%.0fs: %d", time.Since(s.began).Seconds(), e.year()))
		row := map[string]any{"uuid": e.UUID, "version": e.Version, "from": e.From, "to": e.To}
		if e.At != 0 {
			row["at"] = e.At
		}
		rows[i] = row
	}
	matched := s.source.Int("UNWIND $rows AS row "+statement+" RETURN count(*)", map[string]any{"rows": rows})
	if matched != int64(len(rows)) {
		s.t.Fatalf("%s met %d of %v", statement, matched, rows)
	}
	s.statistics["application writes"] += len(rows)
}

// randomTime is 1 January or 1 July. With so few times, a node often takes the id of another with the same time.
func (s *soak) randomTime() int64 {
	year := firstSoakYear + s.random.IntN(soakCutoffYear-firstSoakYear+1)
	month := pick(s, time.January, time.July)
	return time.Date(year, month, 1, 0, 0, 0, 0, time.UTC).Unix()
}

// sampleLive returns up to limit random entities of the source that have one of these labels or types.
func (s *soak) sampleLive(limit int, names ...string) []*modelEntity {
	live := s.filter(func(e *modelEntity) bool { return e.where == inSource && slices.Contains(names, e.Name) })
	s.random.Shuffle(len(live), func(i, j int) { live[i], live[j] = live[j], live[i] })
	return live[:min(limit, len(live))]
}
