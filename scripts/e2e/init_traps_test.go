package e2e

import (
	"testing"

	"github.com/coldgraph/coldgraph/scripts/testbed"
)

// Each of these graphs tempts init into a rule that would delete what is in use. No name in them gives that away.
func TestInitSparesWhatIsInUse(t *testing.T) {
	const began = "datetime('2021-01-01T08:30Z')"
	for _, c := range []struct {
		name, graph, want string
		phrases           []string
	}{
		{
			name: "a calendar",
			graph: `UNWIND range(0, 59) AS i WITH i, date('2021-01-01') + duration({days: i}) AS d
				CREATE (day:Tag {am: d, monat: d.month, name: 'T' + toString(d)}), (shift:Schicht {am: d, chef: i * 7})
				FOREACH (k IN range(1, 3) | CREATE (day)<-[:AM]-(:Buchung {at: datetime({date: d, hour: k, minute: k})})
					-[:IN]->(shift))`,
			want:    "rules: [{label: Buchung, time: at}], keys: {Tag: name, Schicht: chef}",
			phrases: []string{"No rule for Tag: it is a calendar", "No rule for Schicht: it is a calendar"},
		},
		{
			name: "holders, two hops from the events",
			graph: `UNWIND range(0, 19) AS i WITH i, ` + began + ` + duration({days: i}) AS t
				CREATE (c:Customer {createdAt: t, urn: 'urn:c:' + i})
				WITH * UNWIND range(0, 1) AS k CREATE (c)-[:OWNS {since: t}]->(a:Account {fingerprint: i + 'x' + k})
				FOREACH (n IN range(1, 4) | CREATE (a)-[:SENT]->(:Payment {at: t + duration({days: 99 * n})}))`,
			want:    "rules: [{label: Payment, time: at}], keys: {Customer: urn, Account: fingerprint}",
			phrases: []string{"No rule for Customer", "No rule for OWNS: since is when it began"},
		},
		{
			name: "products and their category, behind the lines of orders",
			graph: `UNWIND range(0, 29) AS i MERGE (c:Category {createdAt: ` + began + ` + duration({days: i / 3})})
				CREATE (c)<-[:IN]-(p:Product), (s:Store {createdAt: ` + began + ` + duration({days: i})})
				WITH collect(p) AS products, collect(s) AS stores UNWIND range(0, 99) AS i
				CREATE (o:Order {createdAt: ` + began + ` + duration({days: 7 * i})})
				WITH * UNWIND range(0, 2) AS k WITH o, products[(i + k) % 30] AS p, stores[(7 * i + k) % 30] AS s
				CREATE (o)-[:HAS]->(l:Line)-[:OF]->(p), (l)-[:FROM]->(s)`,
			want:    `rules: [{label: Order, time: createdAt, take_along: ["-HAS->"]}]`,
			phrases: []string{"No rule for Category", "No rule for Store"},
		},
		{
			name: "parts, current versions, a catalogue and a plain calendar",
			graph: `UNWIND range(0, 29) AS i WITH i, ` + began + ` + duration({days: i}) AS t
				CREATE (table:Table), (page:Page)-[:CURRENT]->(v:Version {createdAt: t}), (page)-[:HAS]->(v),
					(page)-[:HAS]->(:Version {createdAt: t - duration('P9D')}), (book:Book {createdAt: t}),
					(:Dia {k: 7 * i, fecha: date(t)})<-[:EL]-(:Envio {at: t})
				FOREACH (k IN range(1, 3) | CREATE (table)-[:HAS]->(:Column {createdAt: t}))
				FOREACH (k IN range(1, 4 - i / 2) | CREATE (book)<-[:OF]-(:Loan {at: t + duration({days: 99 * k})}))`,
			want:    "rules: [{label: Envio, time: at}, {label: Loan, time: at}], keys: {Dia: k}",
			phrases: []string{"Column: its nodes were", "Version: a Page", "Book: it stays", "Dia: it is a"},
		},
		{
			name: "what is not done with",
			graph: `UNWIND range(0, 29) AS i WITH i, ` + began + ` + duration({days: i}) AS t
				CREATE (:Invoice {at: t, paidAt: CASE WHEN i > 2 THEN t END}), (task:Task {at: t}),
					(:Ticket {at: t, closedAt: CASE WHEN i > 2 THEN t + duration('P3D') ELSE '' END})
				FOREACH (_ IN CASE WHEN i < 9 THEN [1] ELSE [] END | SET task:Open)`,
			want: `rules: [{label: Invoice, time: at, with_properties: [paidAt], last_used: [paidAt]},
				{label: Task, time: at, without_labels: [Open]},
				{label: Ticket, time: closedAt, unless: {closedAt: [""]}}]`,
		},
		{
			name: "logins, settings and lasting links",
			graph: `CREATE (:Setting {createdAt: ` + began + `})
				WITH 1 AS one UNWIND range(0, 19) AS i WITH i, ` + began + ` + duration({days: i}) AS t
				CREATE (:Member {createdAt: t, pw: '$2b$12$' + i}), (:Country {createdAt: ` + began + `}),
					(p:Peer)-[:LIVES_AT]->(:Address {createdAt: t})
				WITH collect(p) AS peers UNWIND range(0, 59) AS i
				WITH peers[i % 20] AS a, peers[(i + 1 + i / 20) % 20] AS b, ` + began + ` + duration({days: i}) AS t
				CREATE (a)-[:FOLLOWS {createdAt: t}]->(b), (a)-[:PINGED {at: t}]->(b), (a)-[:PINGED {at: t}]->(b),
					(a)-[:CAN {at: t, action: 'read'}]->(b), (a)-[:CAN {at: t, action: 'write'}]->(b),
					(a)-[:LINKED {at: t, apiToken: 'x', until: CASE t.day WHEN 9 THEN t + duration('P1D') END}]->(b)`,
			want:    "rules: [{type: PINGED, time: at}], leave_out: [Member.pw, LINKED.apiToken]",
			phrases: []string{"Member: it holds", "Setting: it has too few", "Country: all", "Address: a Peer has"},
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			source := testbed.Neo4j(t)
			source.Run(c.graph)
			expectProposal(t, source, c.want, c.phrases...)
		})
	}
}

func TestInitChecksItsRulesOnTheWholeGraph(t *testing.T) {
	source := testbed.Neo4j(t)
	source.Run(`CREATE (h:Host) WITH h UNWIND range(0, 2499) AS i
		WITH h, i, date('2020-01-13') + duration({days: i % 15}) AS d
		CREATE (h)-[:HAS]->(:Case {at: d, status: 'DONE'}), (h)-[:HAS]->(:Call {at: d.day + '/01/2020'}), (:Peer)
		FOREACH (_ IN CASE WHEN i % 2 = 0 THEN [1] ELSE [] END |
			CREATE (:Line)<-[:LISTS]-(:Order {at: d})-[:LISTS]->(:Line))`)
	// Each edit is to one entity that no sample holds.
	const unsampled = " WHERE id(x) % 2147483647 * 0.6180339887498949 % 1 > 0.9 WITH x LIMIT 1 "
	source.Run("MATCH (x:Case)" + unsampled + "SET x.editedAt = '2024-01-01', x.status = 'OPEN'")
	source.Run("MATCH (x:Call)" + unsampled + "SET x.at = '01/25/2020'")
	source.Run("MATCH (x:Peer)" + unsampled + "SET x.apiKey = 'made-up'")
	source.Run("MATCH ()-[x:LISTS]->()" + unsampled + "WITH endNode(x) AS line CREATE (:Basket)-[:LISTS]->(line)")
	expectProposal(t, source, `rules: [{label: Case, time: at, last_used: [editedAt], unless: {status: [OPEN]}},
		{label: Order, time: at}], leave_out: [Peer.apiKey]`,
		`such as "01/25/2020"`, "some have more than one owner")
}
