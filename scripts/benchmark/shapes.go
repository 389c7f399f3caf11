package main

import (
	"fmt"
	"log"
	"strings"
)

// shapes times the main job on graphs of other shapes, and on the plain one for comparison. Each has a quarter of the nodes.
func (b *bench) shapes(names []string) string {
	table := []string{"| Shape | Entities due | First copy | Again | Export | `verify` | Purge | Peak memory |", "|---|--:|--:|--:|--:|--:|--:|--:|"}
	for _, name := range names {
		nodes := b.nodes / 4
		if name == "large" { // 100 KB each
			nodes /= 20
		}
		b.fill(nodes, "-shape", name)
		b.warmUp()
		first := b.coldgraph("archive")
		quiesce()
		again := b.coldgraph("archive")
		_, export := b.export("shape", "--all")
		verify := b.coldgraph("verify")
		purge := b.deleteAll(first.both("due"), again)
		row := fmt.Sprintf("| %s | %.0f |", name, first.both("due"))
		for _, work := range []outcome{first, again, export, verify, purge} {
			row += fmt.Sprintf(" %.1f s |", work.took.Seconds())
		}
		row += fmt.Sprintf(" %d MB; export %d MB |", max(first.peak, again.peak, purge.peak)>>20, export.peak>>20)
		log.Print(row)
		table = append(table, row)
	}
	return strings.Join(table, "\n")
}
