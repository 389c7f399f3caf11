package e2e

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/coldgraph/coldgraph/scripts/testbed"
)

const storySettings = `archive:
  before: 2023
  max_delete_percent: 100
  rules:
    - {label: Order, time: at, take_along: ["-HAS->"]}
    - {label: Event, time: at}
    - {type: PAID, time: at}`

const createFillers = "UNWIND range(1, $count) AS i CREATE (e:Filler)"

// A story is some nights of an application in which format 1 takes entities for others. It is told either to the
// released program, with ids that are used again, or to a graph alone. That graph then has all that the application
// ever made.
type story struct {
	t     *testing.T
	graph *testbed.Graph
	site  *site // nil if the graph is alone
	// These have the id that was last given to each name. With a site, the same name gets the same id again.
	nodes, relationships map[string]int64
}

func tellStory(t *testing.T, graph *testbed.Graph, released *site) {
	s := &story{t: t, graph: graph, site: released, nodes: map[string]int64{}, relationships: map[string]int64{}}
	if released != nil {
		createStoryConstraints(graph)
		defer s.takeFreeIDs("(e)", createFillers)()
		defer s.takeFreeIDs("()-[e]->()",
			"MATCH (n:Filler) WITH n LIMIT 1 UNWIND range(1, $count) AS i CREATE (n)-[e:FILLS]->(n)")()
	}
	s.node("customer", "Customer", "{id: 1, email: 'first@example.com'}")
	s.node("product", "Product", "{name: 'tea'}")
	s.node("banner", "Banner", "{text: 'first'}")
	for i := range 3 {
		s.node(fmt.Sprint("device", i), "Device", fmt.Sprintf("{fingerprint: 'f%d', model: 'x', updatedAt: 0}", i))
	}
	s.firstNight()
	s.secondNight()
	s.thirdNight()
	s.lastNights()
}

func createStoryConstraints(graph *testbed.Graph) {
	for label, properties := range map[string][]string{
		"Customer": {"id", "email"}, "Cart": {"user"}, "Ticket": {"number"}, "Invoice": {"code", "number"},
	} {
		for _, property := range properties {
			graph.Run(fmt.Sprintf("CREATE CONSTRAINT FOR (n:%s) REQUIRE n.%s IS UNIQUE", label, property))
		}
	}
}

func (s *story) firstNight() {
	s.usualNight(1, "2020-01-10")
	s.ticket()
	s.node("note", "Event:Note", "{uuid: 'thread', at: date('2019-05-01')}")
	s.link("note", "ABOUT", "product")
	s.command("archive", "--delete", "--yes")
}

func (s *story) secondNight() {
	s.usualNight(2, "2021-02-10")
	if s.site != nil {
		s.ticket() // It is the purged one itself, as from a backup.

		// The note is restored while every id is taken that the story needs again, its own too.
		s.node("note", "Blocker", "{}")
		s.command("restore", "--all", "--label", "Note", "--hold", "100y", "--yes")
		s.graph.Run("MATCH (b:Blocker) DELETE b")
	}
	s.graph.Run("MATCH (b:Banner) SET b.text = 'second'") // Nothing proves that it is the same.
	s.command("archive", "--delete", "--yes")
}

// thirdNight has the date of the second, so that equal nodes leave no document. An invoice is copied, and its first key
// corrected before the purge.
func (s *story) thirdNight() {
	s.usualNight(3, "2021-02-10")
	s.node("invoice", "Event:Invoice", "{code: 'wrong', number: 7, at: date('2020-06-01')}")
	s.link("invoice", "BILLS", "customer")
	s.command("archive")
	s.graph.Run("MATCH (i:Invoice) SET i.code = 'right'")
	s.command("archive", "--delete", "--yes")
}

// lastNights lets another note of the same thread take the id that the restored one first had. Then an order is only
// copied, whose line equals a purged one.
func (s *story) lastNights() {
	s.nodes["restored"] = s.graph.Int("MATCH (n:Note) RETURN id(n)")
	s.link("restored", "ABOUT", "device1")
	s.node("note", "Event:Note", "{uuid: 'thread', at: date('2022-05-01')}")
	s.link("note", "ABOUT", "device2")
	s.command("archive", "--delete", "--yes")

	s.order(4, "2021-02-10")
	s.command("archive")
}

func (s *story) usualNight(night int, day string) {
	s.graph.Run(fmt.Sprintf("MATCH (d:Device) SET d.updatedAt = %d", night))
	s.graph.Run(fmt.Sprintf("MATCH (c:Customer) SET c.email = '%d@example.com'", night))
	s.order(night, day)
	for i := range 3 {
		reading := fmt.Sprint("reading", i)
		s.node(reading, "Event:Reading", fmt.Sprintf("{uuid: 'f%d', value: %d, at: date('%s')}", i, night, day))
		s.link(reading, "FROM", fmt.Sprint("device", i))
	}
	s.node("cart", "Event:Cart", fmt.Sprintf("{user: 1, night: %d, at: date('%s')}", night, day))
	s.link("product", "IN", "cart")
	s.node("click", "Event:Click", "{at: date('2020-03-01')}")
	s.link("click", "ON", "product")
	s.link("product", "PAID {at: date('2020-04-01')}", "product")
	if night <= 2 {
		s.link("click", "SAW", "banner")
	}
}

func (s *story) order(night int, day string) {
	order := fmt.Sprint("order", night)
	s.node("line", "Line", "{sku: 'tea', qty: 1}")
	s.link("line", "OF", "product")
	s.node(order, "Order", fmt.Sprintf("{uuid: 'o%d', at: date('%s')}", night, day))
	s.link(order, "HAS", "line")
	s.link("customer", "PLACED", order)
}

func (s *story) ticket() {
	s.node("ticket", "Event:Ticket", "{number: 1, at: date('2020-02-01')}")
	s.link("ticket", "CONCERNS", "product")
}

func (s *story) command(args ...string) {
	if s.site != nil {
		s.site.run(exitOK, args...)
	}
}

func (s *story) node(name, labels, properties string) {
	id := s.create(s.nodes, name, "(e)", "UNWIND range(1, $count) AS i CREATE (e)")
	s.graph.Run(fmt.Sprintf("MATCH (n) WHERE id(n) = %d SET n:%s, n = %s", id, labels, properties))
}

func (s *story) link(start, typeAndProperties, end string) {
	const statement = "MATCH (a), (b) WHERE id(a) = %d AND id(b) = %d " +
		"UNWIND range(1, $count) AS i CREATE (a)-[e:%s]->(b)"
	name := fmt.Sprintf("%s %s %s", start, typeAndProperties, end)
	creation := fmt.Sprintf(statement, s.nodes[start], s.nodes[end], typeAndProperties)
	s.create(s.relationships, name, "()-[e]->()", creation)
}

// create makes an entity under the id that a name needs. It deletes the others that it had to make only then, since
// Neo4j would give out their ids again first.
func (s *story) create(ids map[string]int64, name, pattern, statement string) int64 {
	wanted, isReused := ids[name]
	named := slices.Collect(maps.Values(ids))
	fits := func(id int64) bool { return !slices.Contains(named, id) }
	if isReused && s.site != nil {
		fits = func(id int64) bool { return id == wanted }
	}
	made := s.createUntil(statement, fits)
	kept := slices.IndexFunc(made, fits)
	ids[name] = made[kept]
	s.remove(pattern, slices.Delete(made, kept, kept+1))
	return ids[name]
}

// createUntil repeats a statement that creates entities until one has an id that fits, and returns the ids of all.
func (s *story) createUntil(statement string, fits func(id int64) bool) (made []int64) {
	for count := 1; !slices.ContainsFunc(made, fits); count = min(2*count, 4000) {
		if len(made) > 1_000_000 {
			s.t.Fatalf("Neo4j does not give out the id again: %s", statement)
		}
		for _, row := range s.graph.Run(statement+" RETURN id(e) AS id", map[string]any{"count": count}) {
			made = append(made, row["id"].(int64))
		}
		time.Sleep(20 * time.Millisecond) // A freed id takes a moment to be given out.
	}
	return made
}

func (s *story) remove(pattern string, ids []int64) {
	for batch := range slices.Chunk(ids, 4000) {
		s.graph.Run("MATCH "+pattern+" WHERE id(e) IN $ids DELETE e", map[string]any{"ids": batch})
	}
}

// takeFreeIDs fills the ids that other tests have left free, since Neo4j gives out all of them before it returns to one
// that is freed now. It returns a function that frees them again.
func (s *story) takeFreeIDs(pattern, statement string) (release func()) {
	first := s.createUntil(statement, func(int64) bool { return true })
	s.remove(pattern, first)
	made := s.createUntil(statement, func(id int64) bool { return id == first[0] })
	return func() { s.remove(pattern, made) }
}
