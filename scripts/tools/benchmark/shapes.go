package main

import (
	"fmt"
	"log"
	"strings"
)

// shapes times the main job on graphs of other shapes.
func (b *bench) shapes(names []string) string {
	table := []string{
		"| Shape | Entities due | First copy | Again | Export | `verify` | Purge | Peak memory |",
		"|---|--:|--:|--:|--:|--:|--:|--:|",
	}
	for _, name := range names {
		nodes := b.nodes
		if name == "large" { // 100 KB each
			nodes /= 20
		}
		b.fill(nodes, "-shape", name)
		b.warmUp()
		first := b.coldgraph("archive")
		awaitMerges()
		again := b.coldgraph("archive")
		_, export := b.export("shape", "--all")
		verify := b.coldgraph("verify")
		if name == "plain" {
			b.lookUps()
		}
		purge := b.deleteAll(first.total("due"), again)
		row := fmt.Sprintf("| %s | %.0f |", name, first.total("due"))
		for _, work := range []outcome{first, again, export, verify, purge} {
			row += fmt.Sprintf(" %.1f s |", work.took.Seconds())
		}
		row += fmt.Sprintf(" %d MB; export %d MB |", max(first.peak, again.peak, purge.peak)>>20, export.peak>>20)
		log.Print(row)
		table = append(table, row)
	}
	return strings.Join(table, "\n") + "\n\n" + strings.Join(b.notes, "\n")
}
