package main

import (
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// newPayment is what the application writes. Its currency is a dense node that the purge takes relationships from.
const newPayment = `MATCH (customer:Customer {id: 'Customer-' + toInteger(rand() * 1000)})
	MATCH (currency:Currency {id: 'Currency-1'})
	CREATE (customer)-[:MADE]->(:Payment {paymentId: randomUUID(), createdAt: datetime()})-[:IN_CURRENCY]->(currency)`

// payments times the commands on a graph with six relationships for each event, and a large context.
func (b *bench) payments() string {
	b.fill(b.nodes, "-shape", "payments")
	onSource("CREATE CONSTRAINT FOR (n:Payment) REQUIRE n.paymentId IS UNIQUE")
	onSource("CREATE CONSTRAINT FOR (n:Customer) REQUIRE n.id IS UNIQUE")
	b.newArchive()
	table := newTimeTable()
	table.add("`init`", b.coldgraph("init", "--before", cutoff))
	defer os.Remove(filepath.Join(b.folder, "coldgraph.yaml"))
	b.warmUp()

	table.add("`plan`", b.coldgraph("plan"))
	first := b.coldgraph("archive")
	table.add(fmt.Sprintf("First copy of %.0f entities, and the context", first.total("due")), first)
	awaitMerges()
	table.add("The same copy again", b.coldgraph("archive"))
	b.readPayments(&table)
	b.purgePayments(&table)

	table.add("`verify`", b.coldgraph("verify"))
	table.add("`verify --sample 1%`", b.coldgraph("verify", "--sample", "1%"))
	table.add("`restore --dry-run` of all", b.coldgraph("restore", "--all", "--dry-run"))
	table.add("`restore` of a month", b.coldgraph("restore", "--from", "2021-06", "--to", "2021-06", "--yes"))
	table.add("`expire --dry-run` of a year", b.coldgraph("expire", "--before", "2021", "--dry-run"))
	return strings.Join(table, "\n") + "\n\n" + strings.Join(b.notes, "\n")
}

func (b *bench) readPayments(table *timeTable) {
	exporting := func(work string, args ...string) {
		_, export := b.export("files", args...)
		table.add(work, export)
	}
	const customer = "Customer:id=Customer-77"
	day := []string{"--from", "2021-06-01", "--to", "2021-06-01"}
	exporting("Export of all", "--all")
	exporting("Export of a day", day...)
	exporting("The same with `--context linked`", append(day, "--context", "linked")...)
	exporting("Export of a customer's payments", "--subject", customer, "--along", "-MADE->")
	table.add("`find`", b.coldgraph("find", "--label", "Customer", "--key", "id=Customer-77"))
	hold := b.coldgraph("legal-hold", "add", "case", "--subject", customer, "--reason", "benchmark")
	table.add("`legal-hold add`", hold)
	b.awaitClasses()
	table.add("A snapshot of a day", b.coldgraph(append([]string{"snapshot", "create", "bench"}, day...)...))
	b.coldgraph("snapshot", "terminate", "bench")
	b.noteDisk()
	b.pages()
}

// purgePayments purges a year at a time beside an application, at full speed and under a limit.
func (b *bench) purgePayments(table *timeTable) {
	const limit = "5000"
	idle := func() { time.Sleep(20 * time.Second) }
	purging := func(work, before string, env ...string) time.Duration {
		command := b.command("archive", "--delete", "--yes", "--before", before)
		command.Env = append(command.Env, env...)
		return slowestWrites(newPayment, func() {
			purge := runToEnd(command)
			if purge.total("deleted") == 0 {
				log.Fatal("the purge deleted nothing")
			}
			table.add(fmt.Sprintf("%s, of %.0f entities", work, purge.total("deleted")), purge)
		})
	}
	// The first year has the server compile its code for writing.
	purging("A first purge, with its copy", "2021")
	whenIdle := slowestWrites(newPayment, idle)
	atFullSpeed := purging("A second", "2022")
	underLimit := purging("A third, with `max_rate: "+limit+"`", cutoff, "COLDGRAPH_ARCHIVE_MAX_RATE="+limit)
	b.note("99%% of an application's writes take under %d ms when idle, %d ms in the second purge, %d ms in the third.",
		whenIdle.Milliseconds(), atFullSpeed.Milliseconds(), underLimit.Milliseconds())
}
