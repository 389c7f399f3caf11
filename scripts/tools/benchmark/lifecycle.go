package main

import (
	"fmt"
	"log"
	"strings"
)

// exitIncomplete is how an erasure ends whose data the source still has.
const exitIncomplete = 3

// A timeTable has a row for each piece of work, in Markdown.
type timeTable []string

func newTimeTable() timeTable { return timeTable{"| Work | Time | Peak memory |", "|---|--:|--:|"} }

func (t *timeTable) add(work string, result outcome) {
	row := fmt.Sprintf("| %s | %.1f s | %d MB |", work, result.took.Seconds(), result.peak>>20)
	log.Print(row)
	*t = append(*t, row)
}

// lifecycle times what is done with an archive once it is written.
func (b *bench) lifecycle() string {
	b.fill(b.nodes)
	b.newArchive()
	table := newTimeTable()
	first := b.coldgraph("archive")
	table.add(fmt.Sprintf("First copy of %.0f entities", first.total("due")), first)
	awaitMerges()

	b.timeExports(&table)
	b.repository = "backups" // docker-compose.yml registers it.
	table.add("First backup", b.coldgraph("backup", "create"))
	table.add("A backup of the same again", b.coldgraph("backup", "create"))
	b.dropArchive()
	table.add("`backup restore`", b.coldgraph("backup", "restore", "--yes"))
	b.timeRemovals(&table)
	b.coldgraph("verify")
	return strings.Join(table, "\n")
}

// branch names a subject with its commits and their builds. The lower its number, the larger it is.
func branch(number int) []string {
	subject := fmt.Sprint("GIT_BRANCH:branchName=release/", number)
	return []string{"--subject", subject, "--along", "-BRANCH_HAS_COMMITS->-FROM_GIT_TO_JENKINS->"}
}

func (b *bench) timeExports(table *timeTable) {
	table.add("Export as CSV", b.medianExport("--all"))
	table.add("Export as Parquet", b.medianExport("--all", "--format", "parquet"))
	for _, number := range []int{50, 1} {
		export := b.medianExport(branch(number)...)
		table.add(fmt.Sprintf("Export of a subject with %d nodes", export.Get("nodes").Int()), export)
	}
}

func (b *bench) timeRemovals(table *timeTable) {
	remove := func(work string, args ...string) {
		awaitMerges()
		removal := runToEnd(b.command(append(args, "--yes")...), exitIncomplete)
		table.add(fmt.Sprintf("%s, of %d documents", work, removal.Get("documents").Int()), removal)
	}
	erase := []string{"erase", "--reason", "benchmark"}
	uuid := onSource("MATCH (n:GIT) RETURN n.uuid ORDER BY n.inSightsTime LIMIT 1").Get("0").Str
	remove("Redaction in the largest label", append(erase, "--subject", "GIT:uuid="+uuid, "--redact", "toolName")...)
	remove("Erasure of a subject", append(erase, branch(50)...)...)
	remove("Expiry of a year", "expire", "--before", "2021")
	remove("Expiry of a day", "expire", "--before", "2021-01-02")
	remove("Expiry with nothing to do", "expire", "--before", "2021-01-02")
}
