package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/scripts/testbed"
)

// expectProposal runs init, and requires the file to hold the rules, keys and leave_out of want, and each phrase.
func expectProposal(t *testing.T, source *testbed.Graph, want string, phrases ...string) {
	t.Helper()
	s := newBareSite(t)
	s.useSource(source)
	printed := s.run(exitOK, "init").says("Wrote coldgraph.yaml")
	text := readFile(t, filepath.Join(s.dir, config.DefaultFile))
	t.Logf("%s\n%s", &printed.stdout, text)
	got, err := config.Parse([]byte(text), nil)
	must(t, err)
	wanted, err := config.Parse([]byte("archive: {"+want+"}"), nil)
	must(t, err)
	diff := cmp.Diff(
		[]any{wanted.Archive.Rules, wanted.Archive.Keys, wanted.Archive.LeaveOut},
		[]any{got.Archive.Rules, got.Archive.Keys, got.Archive.LeaveOut},
		cmpopts.EquateComparable(got.Archive.OlderThan))
	if diff != "" {
		t.Error(diff)
	}
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Errorf("the file does not say %q", phrase)
		}
	}
	if got.Neo4j.URL != source.URL || strings.Contains(text, source.Password) {
		t.Error("the file must name the source, and not its password")
	}
	if strings.Contains(text+printed.stdout.String(), "\x1b") {
		t.Error("an escape character came through")
	}
}

func TestInitOnNorthwind(t *testing.T) {
	testbed.SkipUnlessLong(t)
	expectProposal(t, testbed.Northwind(t), `
		rules: [{label: Order, time: orderDate, last_used: [requiredDate, shippedDate],
			with_properties: [shippedDate], unless: {shippedDate: ["NULL"]}}],
		keys: {Order: orderID, Customer: customerID, Product: productID, Supplier: supplierID, Category: categoryID}`,
		"orderDate, ISO 8601 text, 4 Jul 1996 to 6 May 1998", "It also has shippedDate")
}

func TestInitOnEachShape(t *testing.T) {
	g := testbed.Neo4j(t)
	t.Run("readings and payments", func(t *testing.T) {
		fillReadings(g)
		fillPayments(g)
		g.Run("MATCH ()-[r:STANDS_AT]->() SET r.createdAt = date('2019-06-01')")
		expectProposal(t, g, `rules: [{label: Reading, time: takenAt}, {type: PAID, time: at}], keys: {Account: iban}`,
			"takenAt, datetime, 1 Jan 2020 to 27 Dec 2023", "at, epoch milliseconds", "# - label: Account",
			"No rule for Account: it stays in use", "Sensor has none", "# - type: STANDS_AT")
	})
	t.Run("Insights", func(t *testing.T) {
		g.Wipe()
		g.Run(`UNWIND range(1, 30) AS i
			WITH {toolName: 'X', inSightsTime: 1600000000 + 999999 * i, createdAt: '2020-01-01'} AS p
			CREATE (a:RAW:ALM:JIRA:DATA)-[:CAUSED]->(b:RAW:SCM:GIT:DATA), (:HEALTH {inSightsTime: 1600000000})
			SET a = p, b = p, a.uuid = randomUUID(), b.uuid = randomUUID()`)
		expectProposal(t, g, `rules: [{label: "*", with_labels: DATA, with_properties: toolName, time: inSightsTime}]`,
			"Insights data", "DATA has the default key, uuid", "# - label: HEALTH")
	})
	t.Run("a shop with odd names", func(t *testing.T) {
		g.Wipe()
		// The sample of a ticket's ids misses the one repeat, and that of its codes the one gap.
		g.Run(`UNWIND range(0, 2999) AS i
			CREATE (t:Ticket {id: i, code: 'c' + i, serial: 's' + i, day: 20200101 + i % 28})
			WITH collect(t) AS all UNWIND [t IN all WHERE id(t) * 0.6180339887498949 % 1 > 0.5][1..2] AS t
			SET t.id = 0, t.code = null`)
		g.Run("CREATE CONSTRAINT FOR (l:Line) REQUIRE (l.order, l.n) IS UNIQUE")
		g.Run("CREATE CONSTRAINT FOR (o:Order) REQUIRE o.voucher IS UNIQUE")
		g.Run(`CREATE (e:Employee {birthDate: date('1970-05-01'), hireDate: date('2019-12-01')})
			WITH e UNWIND range(10, 29) AS i
			CREATE (e)-[:SOLD]->(o:Order {updatedAt: '2021-03-' + i, createdAt: i + '.01.2021',
					phone: 1212555000 + i}),
				(o)-[:HAS_LINE]->(:Line {order: i, n: 1}), (o)-[:HAS_LINE]->(:Line {order: i, n: 2})
			FOREACH (_ IN CASE WHEN i < 12 THEN [1] ELSE [] END | SET o:Rush)`)
		g.Run("UNWIND range(1, 10) AS i WITH i, date('2020-01-01') + duration({days: i}) AS at " +
			"CREATE (:`a: b #\n- \"c\" \x1b[2J ` {` no: [t` : at, `{x}, id`: i, `{y}: state`: 'open, [a]'})-[:T]->" +
			"(:`null` {date: '01/02/2020'}), (:`*` {at: at})")
		const want = `rules: [{label: Ticket, time: day, format: "%Y%m%d"},
				{label: Order, time: createdAt, format: "%d.%m.%Y", last_used: [updatedAt],
					take_along: ["-HAS_LINE->"]},
				{label: "a: b #\n- \"c\" \e[2J ", time: " no: [t", unless: {"{y}: state": ["open, [a]"]}}],
			keys: {Ticket: serial, Line: [order, n], "a: b #\n- \"c\" \e[2J ": "{x}, id"}`
		expectProposal(t, g, want, "# - label: Employee", `# - label: "*"`, "could be %d/%m/%Y or %m/%d/%Y")
	})
	t.Run("an empty graph", func(t *testing.T) {
		g.Wipe()
		s := newBareSite(t)
		s.useSource(g)
		s.run(exitOK, "init", "--config", "other.yaml", "--older-than", "18 months", "--timezone", "Asia/Tokyo").
			says("nothing in the source has a time")
		got, err := config.Load(filepath.Join(s.dir, "other.yaml"), nil)
		if err != nil || got.Archive.OlderThan.String() != "18mo" || got.Timezone != "Asia/Tokyo" {
			t.Errorf("got %+v, %v", got, err)
		}
	})
}

func TestPlanWhereNoRuleMatches(t *testing.T) {
	s := newBareSite(t)
	source := s.useSource(testbed.Neo4j(t))
	source.Run("CREATE (:Gene {id: 1})-[:BINDS]->(:Compound {id: 2})")
	s.run(exitOK, "init", "--older-than", "1y").says("nothing in the source has a time")
	printed := s.run(exitUsage, "plan").says("nothing in the source has a time").printed()
	if strings.Contains(printed, "init") {
		t.Errorf("plan sends the user back to init:\n%s", printed)
	}
	source.Run("MATCH (g:Gene) SET g.foundOn = date('2020-01-01')")
	s.run(exitUsage, "plan").says("no rule matches", "Gene.foundOn")
}

func TestInitRefuses(t *testing.T) {
	s := newBareSite(t)
	s.run(exitFailed, "init").says("cannot reach Neo4j")
	s.run(exitUsage, "init", "--before", "03/04/2024").says("--before:", "ambiguous")
	refused := s.run(exitUsage, "init", "--neo4j-url", "bolt://neo4j:hunter2@"+closedPort(t))
	if strings.Contains(refused.stderr.String(), "hunter2") {
		t.Errorf("the password is in %q", &refused.stderr)
	}
	if files, _ := os.ReadDir(s.dir); len(files) > 0 {
		t.Errorf("a failure left %v", files)
	}
	s.configure("mine: [")
	s.run(exitUsage, "init").says("never overwrites")
	if text := readFile(t, filepath.Join(s.dir, config.DefaultFile)); text != "mine: [" {
		t.Errorf("the file now holds %q", text)
	}
}
