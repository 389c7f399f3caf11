package render

import (
	"cmp"
	"io"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/coldgraph/coldgraph/internal/words"
	"github.com/coldgraph/coldgraph/transfer/csvexport"
	"github.com/coldgraph/coldgraph/transfer/exportdir"
	"github.com/coldgraph/coldgraph/transfer/parquetexport"
)

// CSVExport writes what was exported into the folder dir, and how to load it.
func CSVExport(w io.Writer, manifest *csvexport.Manifest, dir string, zone *time.Location) {
	exportSummary(w, &manifest.Summary, dir, zone)
	script := filepath.Join(dir, csvexport.LoadScript)
	Line(w, "\nTo load it, run `%s import` with Neo4j stopped, then `%s finish` with Neo4j running.", script, script)
}

// ParquetExport writes what was exported into the folder dir, where that differs from the graph, and how to query it.
func ParquetExport(w io.Writer, manifest *parquetexport.Manifest, dir string, zone *time.Location) {
	exportSummary(w, &manifest.Summary, dir, zone)
	var renamed, mixed, inexact, crowded []string
	for _, table := range manifest.Tables {
		name := cmp.Or(table.Label, table.Type)
		folder := path.Base(table.Folder)
		if name != "" && name != folder {
			renamed = append(renamed, name+" is "+table.Folder)
		}
		if len(table.OtherProperties) > 0 {
			crowded = append(crowded, folder)
		}
		for _, column := range table.Columns {
			qualified := folder + "." + column.Name
			if column.Name != column.Property {
				renamed = append(renamed, folder+"."+column.Property+" is "+column.Name)
			}
			if column.Mixed {
				mixed = append(mixed, qualified)
			}
			if column.StoredIn != "" {
				inexact = append(inexact, qualified)
			}
		}
	}
	listSome(w, "Renamed", renamed)
	listSome(w, "Text, because their types are mixed", mixed)
	listSome(w, "With exact values in a second column, NAME"+parquetexport.StoredSuffix, inexact)
	listSome(w, "With their rarest properties in "+parquetexport.OtherColumn, crowded)

	files := filepath.Join(dir, manifest.Tables[0].Folder, "*.parquet")
	Line(w, "\n%s lists the tables and their columns. In DuckDB, try: SELECT * FROM read_parquet('%s');",
		filepath.Join(dir, exportdir.ManifestFile), strings.ReplaceAll(files, "'", "''"))
}

// listSome writes a line with the first few items, unless there are none.
func listSome(w io.Writer, heading string, items []string) {
	const shown = 5
	if len(items) > 0 {
		Line(w, "%s: %s.", heading, partialList(items[:min(shown, len(items))], len(items)))
	}
}

func exportSummary(w io.Writer, manifest *exportdir.Summary, dir string, zone *time.Location) {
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
	if len(byType) == 0 { // A snapshot's record of format 1 has only the total.
		return text
	}
	return text + " (" + words.ByName(byType) + ")"
}
