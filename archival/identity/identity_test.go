package identity

import (
	"cmp"
	"fmt"
	"testing"
	"time"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/scripts/testbed"
)

// A nodeCase is a label, an edit of its first node after that was archived, and what the node then is to its version.
// An edit stands for a replacement too, since Neo4j shows no difference between the two.
type nodeCase struct {
	name string
	// properties is the Cypher map of the node i of the label N. It has twenty nodes unless size is set.
	properties string
	size       int
	edit       string // on n

	keys, constraints []string // each of one property
	change            func(archived *Archived, live *format.Draft)
	want              Verdict
}

var nodeCases = []nodeCase{
	{name: "nothing changed", properties: "{status: 'open'}", edit: "SET n += {}", want: Unchanged},
	{name: "an equal node takes a purged id", properties: "{id: i}", edit: "SET n += {}", constraints: []string{"id"},
		change: func(a *Archived, _ *format.Draft) { a.Purged = true }, want: Stranger},
	{name: "a cart of the same user takes a purged id", properties: "{user: i, total: 1}", edit: "SET n.total = 2",
		constraints: []string{"user"}, change: func(a *Archived, _ *format.Draft) { a.Purged = true }, want: Stranger},
	{name: "an equal node takes the id of one that was seen to be deleted", properties: "{id: i}", edit: "SET n += {}",
		change: func(a *Archived, _ *format.Draft) { a.Ending.Cause = format.Deleted }, want: Stranger},
	{name: "two live nodes are equal", properties: "{status: 'open'}", edit: "SET n += {}",
		change: func(_ *Archived, live *format.Draft) { live.Source.ID++ }, want: Stranger},
	{name: "no label in common", properties: "{id: i}", edit: "REMOVE n:N SET n:Other", keys: []string{"id"},
		want: Stranger},
	{name: "a label is added", properties: "{name: i}", edit: "SET n:Other", want: Edited},

	{name: "a device with a fingerprint gets a new updatedAt", properties: "{fingerprint: i, updatedAt: 1}",
		edit: "SET n.updatedAt = 2", want: Edited},
	{name: "one of two constraints changes, with all else", properties: "{id: i, email: i, a: 1, b: 1}",
		edit: "SET n.email = -1, n.a = 2, n.b = 2", constraints: []string{"email", "id"}, want: Edited},
	{name: "a configured key stays, and all else changes", properties: "{uuid: i, a: 1, b: 1}",
		edit: "SET n.a = 2, n.b = 2", keys: []string{"uuid"}, want: Edited},
	{name: "a reading has the uuid of its device", properties: "{uuid: i % 5, a: 1, b: 1}",
		edit: "SET n.a = 2, n.b = 2", keys: []string{"uuid"}, want: Doubtful},
	{name: "an order's key is corrected", properties: "{id: i, at: 1600000000 + i}", size: 3,
		edit: "SET n.id = -1", constraints: []string{"id"}, want: Edited},
	{name: "an order's time is corrected", properties: "{id: i, at: 1600000000 + i}",
		edit: "SET n.at = 1500000000", constraints: []string{"id"}, want: Edited},
	{name: "a changed time with one distinctive property", properties: "{total: i, at: 1600000000 + i}",
		edit: "SET n.at = 1500000000", want: Likely},
	{name: "a changed time with two", properties: "{total: i, note: i, at: 1600000000 + i}",
		edit: "SET n.at = 1500000000", want: Edited},
	{name: "a node gets a time", properties: "{number: i}", edit: "SET n.at = 1500000000", want: Edited},

	{name: "an account shares all that stayed with many", properties: "{iban: i, status: 'open', currency: 'EUR'}",
		edit: "SET n.iban = -1", want: Likely},
	{name: "more changed than stayed", properties: "{name: i, a: 1, b: 1}", edit: "SET n.a = 2 REMOVE n.b",
		want: Doubtful},
	{name: "a property is distinctive only now", properties: "{user: i % 19, a: 1}",
		edit: "SET n.a = 2 WITH n MATCH (o:N {user: 0}) WHERE o <> n DELETE o", want: Likely},
	{name: "a property was distinctive only then", properties: "{user: i, a: 1}",
		edit: "SET n.a = 2 CREATE (:N {user: 7})", want: Likely},
	{name: "the only duplicate lies far into the label", properties: "{user: i, a: 1}", size: 3 * sampleSize,
		edit: "SET n.a = 2 CREATE (:N {user: 2999})", want: Likely},
	{name: "a property that few nodes have", properties: "{vip: CASE WHEN i < 2 THEN i END, a: 1}",
		edit: "SET n.a = 2", want: Likely},
	{name: "the only node of its label", properties: "{name: i, a: 1}", size: 1, edit: "SET n.a = 2", want: Likely},
	{name: "a tiny label can mistake a replacement", properties: "{id: i, status: i}", size: 2,
		edit: "SET n.id = -1", want: Edited},
	{name: "a key settles that", properties: "{id: i, status: i}", size: 2,
		edit: "SET n.id = -1", keys: []string{"id"}, want: Stranger},
	{name: "the only node of its label keeps its time", properties: "{at: 1600000000, a: 1}", size: 1,
		edit: "SET n.a = 2", want: Edited},
	{name: "one of many keeps a time that they share", properties: "{at: 1600000000, a: 1}",
		edit: "SET n.a = 2", want: Likely},

	{name: "properties are newly left out", properties: "{kind: 1, a: 1, b: 1}", edit: "REMOVE n.a, n.b",
		change: func(_ *Archived, live *format.Draft) { live.Partial = true }, want: Edited},
	{name: "a stub is no longer left out", properties: "{}", edit: "SET n.a = 1, n.b = 1",
		change: func(a *Archived, _ *format.Draft) { a.Partial = true }, want: Edited},
	{name: "a damaged version still has its key", properties: "{uuid: i, a: 1}", edit: "SET n.a = 2",
		keys: []string{"uuid"}, change: func(a *Archived, _ *format.Draft) { a.Content = "" }, want: Edited},
	{name: "an import has another state under the same id", properties: "{a: 1}", edit: "SET n.a = 2",
		change: func(a *Archived, live *format.Draft) {
			a.Source = format.ImportedID("one")
			live.Source = a.Source
		}, want: Edited},
}

// A relationshipCase changes a due relationship from a due node to a timeless one, after it was archived.
type relationshipCase struct {
	name   string
	change func(archived *Archived, live *format.Draft)
	want   Verdict
}

var relationshipCases = []relationshipCase{
	{"nothing changed", func(*Archived, *format.Draft) {}, Unchanged},
	{"an equal one takes a purged id", func(a *Archived, _ *format.Draft) { a.Purged = true }, Stranger},
	{"its properties are edited", func(_ *Archived, live *format.Draft) { live.Content += " " }, Edited},
	{"its due end is another node", func(_ *Archived, live *format.Draft) { live.Start.Entity.Tag++ }, Stranger},
	{"its neighbour became another node", func(_ *Archived, live *format.Draft) { live.End.Entity.Tag++ }, Edited},
	{"the same, within the context", func(a *Archived, live *format.Draft) {
		a.Context, live.Context, live.StartDue = true, true, false
		live.End.Entity.Tag++
	}, Stranger},
	{"it leads to another id", func(_ *Archived, live *format.Draft) {
		live.Key = format.RelationshipKey("T", 1, 3)
		live.End.Entity.ID = 3
	}, Stranger},
}

func TestWhichEntityIsIt(t *testing.T) {
	graph := testbed.Neo4j(t)
	login := config.Neo4j{URL: graph.URL, User: "neo4j", Password: config.Secret(graph.Password)}
	source, err := neo4jdb.Connect(t.Context(), login)
	if err != nil {
		t.Fatal(err)
	}
	defer source.Close()

	for _, c := range nodeCases {
		t.Run(c.name, func(t *testing.T) {
			graph.Run("MATCH (n) DELETE n")
			id := graph.Int(fmt.Sprintf("UNWIND range(0, %d) AS i CREATE (n:N) SET n = %s RETURN collect(id(n))[0]",
				cmp.Or(c.size, 20)-1, c.properties))
			archived := Archived{Document: &c.read(t, source, id).Document}
			graph.Run("MATCH (n) WHERE id(n) = $id "+c.edit, map[string]any{"id": id})
			live := c.read(t, source, id)
			if c.change != nil {
				c.change(&archived, live)
			}
			wantVerdict(t, c.judge(source), archived, live, c.want)
		})
	}

	for _, c := range relationshipCases {
		t.Run("a relationship: "+c.name, func(t *testing.T) {
			archived := Archived{Document: &dueRelationship(t).Document}
			live := dueRelationship(t)
			c.change(&archived, live)
			live.Attach(live.Start, live.End)
			wantVerdict(t, NewJudge(source, nil, nil), archived, live, c.want)
		})
	}
}

func wantVerdict(t *testing.T, judge *Judge, archived Archived, live *format.Draft, want Verdict) {
	t.Helper()
	names := map[Verdict]string{
		Stranger: "a stranger", Doubtful: "doubtful", Likely: "likely", Edited: "edited", Unchanged: "unchanged",
	}
	if got, err := judge.Compare(t.Context(), archived, live); err != nil || got != want {
		t.Errorf("it is %s, and should be %s (%v)\n was %s\n now %s",
			names[got], names[want], err, archived.Content, live.Content)
	}
}

// judge returns a new one, which has not looked at the source yet.
func (c nodeCase) judge(source Source) *Judge {
	var keys, constraints format.Keys
	for _, property := range c.keys {
		keys = append(keys, format.DefineKey(format.AnyLabel, []string{property}))
	}
	for _, property := range c.constraints {
		constraints = append(constraints, format.DefineKey("N", []string{property}))
	}
	return NewJudge(source, append(keys, constraints...), constraints)
}

// read drafts a node as a run would store it now.
func (c nodeCase) read(t *testing.T, source *neo4jdb.Database, id int64) (draft *format.Draft) {
	t.Helper()
	judge := c.judge(source)
	rules := []config.Rule{{Label: config.AnyLabel, Time: "at"}}
	selection := source.Select(rules, []time.Time{time.Now()}, time.UTC, nil)
	err := selection.Nodes(t.Context(), []int64{id}, neo4jdb.WithProperties, func(node *neo4jdb.Node) (err error) {
		sourceID := format.SourceID{ID: id}
		draft, err = format.NewNodeDraft(sourceID, format.KindNode, node.Time.At, node.Node, judge.Keys())
		if err == nil {
			draft.Indistinct, err = judge.Indistinct(t.Context(), draft)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return draft
}

func dueRelationship(t *testing.T) *format.Draft {
	t.Helper()
	draft, err := format.NewRelationshipDraft(format.SourceID{ID: 7}, time.Time{}, format.Relationship{Type: "T"}, 1, 2)
	if err != nil {
		t.Fatal(err)
	}
	draft.StartDue = true
	draft.Attach(format.End{Entity: format.Entity{ID: 1}, Time: time.Unix(1600000000, 0)},
		format.End{Entity: format.Entity{ID: 2}})
	return draft
}
