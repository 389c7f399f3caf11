package rangeread_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/job"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/archival/progress"
	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/scripts/testbed"
	"github.com/coldgraph/coldgraph/scripts/testbed/testarchive"
)

const shopSettings = `
archive:
  before: %s
  cut_links: true
  max_delete_percent: 100
  rules:
    - {label: Order, time: at, unless: {status: [OPEN]}, take_along: ["-HAS->"]}
    - {label: Visit, time: at}
    - {label: Refund, time: at}
    - {label: Account, time: at}
    - {type: RATED, time: at}
`

var (
	shopLabels = []string{"Order", "Visit", "Refund", "Account", "Line"}
	shopTypes  = []string{"BY", "AT", "HAS", "OF", "AFTER", "NEXT", "LED_TO", "PAID_FROM", "RATED"}
	shopOpened = time.Date(2020, time.January, 1, 0, 0, 0, 0, time.UTC)
)

// shopDays is how long the shop has traded.
const shopDays = 730

// A shop is a source whose labels differ in size and in degree, and share relationship types.
type shop struct {
	*testbed.Graph
	t       *testing.T
	random  *rand.Rand
	archive archival.Archive
	serial  int64
}

// archivedShop returns the archive of three runs, between which the application edits, moves, re-dates and deletes.
func archivedShop(t *testing.T, seed uint64, orders int) archival.Archive {
	server := testbed.Elasticsearch(t)
	archive := testarchive.Open(t, server.URL, server.Prefix)
	// The subtest gives the source back as soon as it is archived.
	filled := t.Run("archive", func(t *testing.T) {
		s := &shop{Graph: testbed.Neo4j(t), t: t, random: rand.New(rand.NewPCG(seed, 0)), archive: archive}
		s.fill(orders)
		s.run("2020-10-01", false)
		s.Run("MATCH (n) WHERE n.uuid % 11 = 0 SET n.note = 'edited'")
		s.Run("MATCH (o:Order) WHERE o.uuid % 13 = 0 SET o.at = o.at + duration({days: 100})")
		s.Run("MATCH (n) WHERE n.uuid % 37 = 0 DETACH DELETE n")
		s.Run("MATCH (v:Visit)-[r:BY]->() WHERE v.uuid % 7 = 0 DELETE r")
		s.Run("MATCH (c)-[r:RATED]->() WHERE c.uuid % 5 = 0 SET r.stars = 1")
		s.run("2021-01-01", true)
		s.Run("MATCH (c:Customer) WHERE c.uuid % 3 = 0 SET c.note = 'moved'")
		s.fill(orders / 10) // These take the ids of purged nodes, and come late for closed ranges.
		s.run("2021-09-15", false)
	})
	if !filled {
		t.FailNow()
	}
	return archive
}

func (s *shop) fill(size int) {
	countries, shops := s.timeless("Country", 20), s.timeless("Shop", 3)
	customers, products := s.timeless("Customer", size/2), s.timeless("Product", size/6)
	orders, visits := s.timed("Order", size), s.timed("Visit", size*2/3)
	refunds, accounts := s.timed("Refund", size/50), s.timed("Account", size/30)
	lines := s.timeless("Line", size/3)
	s.Run("MATCH (o:Order) WHERE o.uuid % 41 = 0 SET o.status = 'OPEN'")

	s.relate("IN", customers, 1, s.anyOf(countries))
	s.relate("KNOWS", customers, 0.5, s.popularOf(customers))
	s.relate("BY", orders, 1, s.popularOf(customers))
	s.relate("BY", visits, 0.9, s.anyOf(customers[len(customers)/2:]))
	s.relate("BY", refunds, 1, s.anyOf(customers))
	s.relate("AT", orders, 1, s.popularOf(shops))
	s.relate("PAID_FROM", orders, 0.5, s.popularOf(accounts))
	s.relate("AFTER", orders, 0.6, s.shortlyBefore(orders, 90))
	s.relate("NEXT", visits, 1, s.shortlyBefore(visits, 1))
	s.relate("LED_TO", visits, 0.3, s.shortlyBefore(orders, 10))
	s.relate("OF", refunds, 1, s.shortlyBefore(orders, 60))
	s.relate("OF", lines, 1, s.popularOf(products))
	owners := s.anyOf(orders)
	s.create("HAS", lines, 1, func(line int64, _ float64) (int64, int64) { return owners(0), line })
	s.relate("RATED", customers, 1, s.popularOf(products))
	s.Run("MATCH (c)-[r:RATED]->(p) WHERE r.at IS NULL SET r.at = date('2020-01-01') + "+
		"duration({days: (c.uuid * 7919 + p.uuid) % $days})", map[string]any{"days": shopDays})
}

func (s *shop) timeless(label string, count int) []int64 { return s.nodes(label, count, "null") }

// timed spreads nodes evenly over the shop's days, in the order of the ids that it returns.
func (s *shop) timed(label string, count int) []int64 {
	return s.nodes(label, count, "$opened + duration({seconds: i * $days * 86400 / $count})")
}

func (s *shop) nodes(label string, count int, at string) (ids []int64) {
	cypher := fmt.Sprintf("UNWIND range(0, $count - 1) AS i CREATE (n:%s {uuid: $serial + i, at: %s}) "+
		"RETURN id(n) AS id", label, at)
	values := map[string]any{"count": count, "serial": s.serial, "opened": shopOpened, "days": shopDays}
	for _, row := range s.Run(cypher, values) {
		ids = append(ids, row["id"].(int64))
	}
	s.serial += int64(count)
	return ids
}

// A picker chooses the other end for a node, given how far into its label that comes, from 0 to 1.
type picker func(position float64) int64

func (s *shop) anyOf(nodes []int64) picker {
	return func(float64) int64 { return nodes[s.random.IntN(len(nodes))] }
}

// popularOf gives a few hubs, and many nodes with one relationship.
func (s *shop) popularOf(nodes []int64) picker {
	zipf := rand.NewZipf(s.random, 1.1, 1, uint64(len(nodes)-1))
	return func(float64) int64 { return nodes[zipf.Uint64()] }
}

func (s *shop) shortlyBefore(nodes []int64, days float64) picker {
	return func(position float64) int64 {
		earlier := max(0, position-s.random.Float64()*days/shopDays)
		return nodes[int(earlier*float64(len(nodes)))]
	}
}

// relate gives a share of the nodes one outgoing relationship each.
func (s *shop) relate(relationshipType string, nodes []int64, share float64, pick picker) {
	s.create(relationshipType, nodes, share, func(node int64, position float64) (int64, int64) {
		return node, pick(position)
	})
}

func (s *shop) create(
	relationshipType string, nodes []int64, share float64, ends func(node int64, position float64) (start, end int64),
) {
	var pairs [][]int64
	for i, node := range nodes {
		if s.random.Float64() < share {
			start, end := ends(node, float64(i)/float64(len(nodes)))
			pairs = append(pairs, []int64{start, end})
		}
	}
	for batch := range slices.Chunk(pairs, 5000) { // The server has little memory for a transaction.
		s.Run("UNWIND $pairs AS pair MATCH (a) WHERE id(a) = pair[0] MATCH (b) WHERE id(b) = pair[1] "+
			"CREATE (a)-[:"+relationshipType+"]->(b)", map[string]any{"pairs": batch})
	}
}

func (s *shop) run(cutoff string, deletes bool) {
	s.t.Helper()
	settings, err := config.Parse(fmt.Appendf(nil, shopSettings, cutoff), nil)
	check(s.t, err)
	login := config.Neo4j{URL: s.URL, User: "neo4j", Password: config.Secret(s.Password)}
	source, err := neo4jdb.Connect(s.t.Context(), login)
	check(s.t, err)
	defer source.Close()
	_, err = job.Job{
		Source:   source,
		Archive:  s.archive,
		Settings: settings.Archive,
		Zone:     settings.Zone(),
		Delete:   deletes,
		Meter:    &progress.Meter{},
	}.Run(s.t.Context())
	check(s.t, err)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
