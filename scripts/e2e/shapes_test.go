package e2e

import "github.com/coldgraph/coldgraph/scripts/testbed"

// fillReadings adds 480 readings with native datetimes, one every 73 hours: 121, 120, 120 and 119 in the years 2020
// to 2023. Each is linked to one of 6 timeless sensors, and those to 2 sites. No label has a key.
func fillReadings(g *testbed.Graph) {
	g.Run(`UNWIND range(0, 1) AS s CREATE (site:Site {country: 'NL', floors: s + 1})
		WITH site, s UNWIND range(3 * s, 3 * s + 2) AS k
		CREATE (sensor:Sensor {model: 'T' + k % 2, height: 1.5 * k})-[:STANDS_AT]->(site)
		WITH sensor, k UNWIND range(k, 479, 6) AS i
		CREATE (sensor)-[:MEASURED]->(:Reading {
			takenAt: datetime('2020-01-01T00:00:00Z') + duration({hours: 73 * i}), celsius: 10 + i % 97 / 4.0, checked: i % 5 = 0})`)
}

// fillPayments adds 40 accounts, opened in 2019, and 480 relationships PAID between them, whose times are those of
// fillReadings in epoch milliseconds.
func fillPayments(g *testbed.Graph) {
	g.Run(`UNWIND range(0, 39) AS k
		CREATE (account:Account {iban: 'NL00BANK' + (1000 + k), holder: 'holder ' + k % 30, openedOn: date('2019-01-01') + duration({days: 9 * k})})
		WITH collect(account) AS accounts UNWIND range(0, 479) AS i
		WITH i, accounts[i % 40] AS payer, accounts[(i + 1 + i / 40 * 3) % 40] AS payee
		CREATE (payer)-[:PAID {at: 1577836800000 + 73 * 3600000 * i, cents: 100 + i * 37 % 9000}]->(payee)`)
}
