// Command benchmark times coldgraph and its baselines on one generated graph. scripts/bench prepares it and runs it.
package main

import (
	"flag"
	"fmt"
	"log"
	"slices"
	"strings"
	"time"
)

// The cutoff makes three of the graph's four years due.
const (
	cutoff        = "2023-01-01"
	cutoffSeconds = "1672531200"
)

// A bench is one run of the benchmark.
type bench struct {
	stack  string
	folder string
	nodes  int
	prefix string // of the archive in use
	// repository is where its backups go. It is empty for none.
	repository string

	// What the copy found, for later parts to compare with.
	entities  float64       // due in the whole graph
	firstCopy time.Duration // coldgraph's first copy
	scroll    time.Duration // a raw scroll through all that is due

	// The result, in Markdown.
	rows  []string
	notes []string
}

func main() {
	log.SetFlags(log.Ltime)
	b := &bench{}
	flag.StringVar(&b.stack, "stack", "", "the stack's name")
	flag.StringVar(&b.folder, "folder", "", "where coldgraph and floor are, and where files may be written")
	flag.IntVar(&b.nodes, "nodes", 400_000, "size of the graph")
	only := flag.String("only", "copy,read,snapshot,gateway,purge",
		"the parts to measure; a first copy is always made")
	shapes := flag.String("shapes", "",
		"instead, time the main job on these shapes of scripts/tools/graphgen, such as plain,hub")
	context := flag.Int("context", 0, "instead, time the nights of so many context nodes, and of a quarter as many")
	lifecycle := flag.Bool("lifecycle", false, "instead, time subjects, Parquet, backups, erasure and expiry")
	payments := flag.Bool("payments", false, "instead, time the commands on a graph of payments")
	nights := flag.Int("nights", 0, "instead, count what so many nights with reused ids read from the archive")
	flag.Parse()
	defer b.dropArchive()
	switch {
	case *lifecycle:
		fmt.Println(b.lifecycle())
	case *payments:
		fmt.Println(b.payments())
	case *nights > 0:
		fmt.Println(b.reusedIDs(*nights))
	case *context > 0:
		fmt.Println(b.context([]int{*context / 4, *context}))
	case *shapes != "":
		fmt.Println(b.shapes(strings.Split(*shapes, ",")))
	default:
		b.compareWithBaselines(strings.Split(*only, ","))
	}
}

func (b *bench) compareWithBaselines(parts []string) {
	wanted := func(part string) bool { return slices.Contains(parts, part) }
	b.fill(b.nodes)
	b.copy(wanted("copy"))
	if wanted("read") {
		b.read()
	}
	if wanted("snapshot") {
		b.snapshots()
	}
	if wanted("gateway") {
		b.gateway()
	}
	if wanted("purge") {
		b.purge()
	}
	fmt.Printf("%d nodes, of which %.0f entities are due.\n\n", b.nodes, b.entities)
	fmt.Println("| Work | coldgraph | Peak memory | Baseline | Its time | Ratio | Target |")
	fmt.Println("|---|--:|--:|---|--:|--:|--:|")
	fmt.Println(strings.Join(b.rows, "\n"))
	fmt.Println("\n" + strings.Join(b.notes, "\n"))
}

// compare adds a row. The ratio is our time over the baseline's, and target is the most that it may be.
func (b *bench) compare(work string, ours outcome, baseline string, theirs time.Duration, target float64) {
	ratio := ours.took.Seconds() / theirs.Seconds()
	missed := ""
	if ratio > target {
		missed = ", missed"
	}
	row := fmt.Sprintf("| %s | %.2f s | %d MB | %s | %.2f s | %.2f | %g%s |",
		work, ours.took.Seconds(), ours.peak>>20, baseline, theirs.Seconds(), ratio, target, missed)
	log.Print(row)
	b.rows = append(b.rows, row)
}

func (b *bench) note(format string, args ...any) {
	line := "- " + fmt.Sprintf(format, args...)
	log.Print(line)
	b.notes = append(b.notes, line)
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
