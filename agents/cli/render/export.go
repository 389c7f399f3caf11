package render

import (
	"io"
	"path/filepath"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/coldgraph/coldgraph/internal/words"
	"github.com/coldgraph/coldgraph/transfer/csvexport"
)

// Export writes what was exported into the folder dir, and how to load it.
func Export(w io.Writer, manifest *csvexport.Manifest, dir string, zone *time.Location) {
	files := words.Counted(int64(len(manifest.Files)), "file")
	size := humanize.Bytes(uint64(manifest.Bytes))
	Line(w, "Exported %s into %s (%s, %s).", manifest.Describe(zone), dir, files, size)
	Line(w, "It holds %s.", graphSize(manifest.Nodes, manifest.ContextNodes, manifest.Relationships))
	if manifest.RelationshipsLeftOut > 0 {
		Line(w, "Left out: %s. --neighbors includes them.",
			leftOut(manifest.RelationshipsLeftOut, manifest.LeftOutByType))
	}
	for _, warning := range manifest.Warnings {
		Line(w, "Warning: %s.", warning)
	}
	script := filepath.Join(dir, csvexport.LoadScript)
	Line(w, "\nTo load it, run `%s import` with Neo4j stopped, then `%s finish` with Neo4j running.", script, script)
}

// graphSize gives "5 nodes, 2 context nodes and 9 relationships".
func graphSize(nodes, contextNodes, relationships int64) string {
	return words.Counted(nodes, "node") + ", " +
		words.Counted(contextNodes, "context node") + " and " +
		words.Counted(relationships, "relationship")
}

// leftOut gives "3 relationships leading out of the range (NEXT 2, BY 1)".
func leftOut(count int64, byType map[string]int64) string {
	text := words.Counted(count, "relationship") + " leading out of the range"
	if len(byType) == 0 { // A snapshot that an earlier version built has only the total.
		return text
	}
	return text + " (" + words.ByName(byType) + ")"
}
