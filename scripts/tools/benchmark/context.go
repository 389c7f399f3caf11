package main

import (
	"fmt"
	"log"
	"strings"
)

// context times the nights of a graph that is nearly all context, at each of these numbers of customers.
func (b *bench) context(sizes []int) string {
	table := []string{
		"| Context nodes | First copy | Unchanged | Ratio | 1% edited, 0.1% deleted | Their memory | `plan` | Export |",
		"|--:|--:|--:|--:|--:|--:|--:|--:|",
	}
	for _, customers := range sizes {
		b.fill(1000)
		addCustomers(customers)
		b.warmUp()

		first := b.coldgraph("archive")
		if copied := first.Get("context.labels.Customer").Int(); copied != int64(customers) {
			log.Fatalf("the context has %d of %d customers", copied, customers)
		}
		awaitMerges()
		unchanged := median(func() outcome { return b.coldgraph("archive") })

		onSource("MATCH (c:Customer) WHERE c.number % 100 = 1 SET c.updatedAt = c.updatedAt + 86400")
		onSource("MATCH (c:Customer) WHERE c.number % 1000 = 2 DETACH DELETE c")
		changed := b.coldgraph("archive")
		plan := b.coldgraph("plan")
		_, export := b.export("context", "--all")

		row := fmt.Sprintf("| %d | %.1f s | %.1f s | %.2f | %.1f s | %d MB | %.1f s | %.1f s, %d MB |",
			customers, first.took.Seconds(), unchanged.took.Seconds(), unchanged.took.Seconds()/first.took.Seconds(),
			changed.took.Seconds(), max(first.peak, unchanged.peak, changed.peak)>>20,
			plan.took.Seconds(), export.took.Seconds(), export.peak>>20)
		log.Print(row)
		table = append(table, row)
	}
	return strings.Join(table, "\n")
}

// addCustomers adds nodes without a key, each in one of 200 countries. One of them is linked to a due node.
func addCustomers(count int) {
	const create = `MATCH (country:Country) WITH collect(id(country)) AS countries
		UNWIND range(1, %d) AS i
		CALL { WITH i, countries MATCH (country) WHERE id(country) = countries[i %% 200]
			CREATE (:Customer {number: i, name: 'Customer ' + i, email: randomUUID() + '@example.com',
				segment: ['retail', 'business', 'private'][i %% 3], active: i %% 7 > 0,
				updatedAt: 1700000000 + i %% 1000
			})-[:IN]->(country)
		} IN TRANSACTIONS OF 10000 ROWS`
	onSource("UNWIND range(0, 199) AS code CREATE (:Country {code: code})")
	onSource(fmt.Sprintf(create, count))
	onSource(`MATCH (n:DATA) WITH n ORDER BY n.inSightsTime LIMIT 1
		MATCH (c:Customer {number: 1}) CREATE (c)-[:MADE]->(n)`)
}
