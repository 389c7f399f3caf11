package e2e

import (
	"github.com/coldgraph/coldgraph/scripts/testbed"
)

// fillReadings adds 480 readings with native datetimes, one every 73 hours: 121, 120, 120 and 119 in the years 2020
// to 2023. Each belongs to one of 6 timeless sensors, and those to 2 sites. No label has a key.
func fillReadings(g *testbed.Graph) {
	g.Run(`UNWIND range(0, 1) AS s CREATE (site:Site {country: 'NL', floors: s + 1})
		WITH site, s UNWIND range(3 * s, 3 * s + 2) AS k
		CREATE (sensor:Sensor {model: 'T' + k % 2, height: 1.5 * k})-[:STANDS_AT]->(site)
		WITH sensor, k UNWIND range(k, 479, 6) AS i
		CREATE (sensor)-[:MEASURED]->(:Reading {
			takenAt: datetime('2020-01-01T00:00:00Z') + duration({hours: 73 * i}),
			celsius: 10 + i % 97 / 4.0, checked: i % 5 = 0})`)
}

// fillPayments adds 40 accounts, opened in 2019, and 480 relationships PAID between them, whose times are those of
// fillReadings in epoch milliseconds.
func fillPayments(g *testbed.Graph) {
	g.Run(`UNWIND range(0, 39) AS k
		CREATE (account:Account {iban: 'NL00BANK' + (1000 + k), holder: 'holder ' + k % 30,
			openedOn: date('2019-01-01') + duration({days: 9 * k})})
		WITH collect(account) AS accounts UNWIND range(0, 479) AS i
		WITH i, accounts[i % 40] AS payer, accounts[(i + 1 + i / 40 * 3) % 40] AS payee
		CREATE (payer)-[:PAID {at: 1577836800000 + 73 * 3600000 * i, cents: 100 + i * 37 % 9000}]->(payee)`)
}

// readingSettings make 241 of the readings of fillReadings due.
const readingSettings = "archive: {before: 2022, max_delete_percent: 100, batch_size: 100, " +
	"rules: [{label: Reading, time: takenAt}]}"

// eventSettings make all the events of fillEvents due, in three batches.
const eventSettings = "archive: {before: 2023, batch_size: 10, max_delete_percent: 100, " +
	"rules: [{label: Event, time: at}]}"

// fillEvents adds 30 events of 2020, each with a relationship to one timeless node.
func fillEvents(source *testbed.Graph) {
	source.Run(`CREATE (h:Hub {uuid: 0}) WITH h UNWIND range(1, 30) AS i
		CREATE (:Event {uuid: i, at: date('2020-01-01')})-[:ON]->(h)`)
}

// shopSettings are for the graph of fillShop. They have no cutoff.
const shopSettings = "archive: {max_delete_percent: 100, rules: [{label: Order, time: at}], " +
	"keys: {Order: [number], Customer: [name]}}"

// fillShop makes 24 orders, one on the tenth of each month of 2020 and 2021, all by one customer.
func fillShop(source *testbed.Graph) {
	source.Run(`CREATE (c:Customer {name: 'Ann'}) WITH c UNWIND range(0, 23) AS i
		CREATE (:Order {number: i, note: 'as ordered',
			at: date('2020-01-10') + duration({months: i})})-[:BY {line: i}]->(c)`)
}
