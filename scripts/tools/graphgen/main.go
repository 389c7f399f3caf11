// Command graphgen writes a graph shaped like Insights data, as files for neo4j-admin's importer.
//
// Issues, commits, builds and scans are spread evenly over four years. A node has 17 properties and 1.2 relationships,
// a third of them to timeless branches whose sizes follow a power law. The same flags give the same graph.
//
// The shape payments is another graph: see payments.go.
package main

import (
	"encoding/csv"
	"errors"
	"flag"
	"fmt"
	"iter"
	"log"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

func main() {
	log.SetFlags(0)
	nodes := flag.Int("nodes", 20_000, "number of nodes that have a time; one branch is added for every 500")
	end := flag.String("end", "2023-12-31", "`date` on which the four years end")
	out := flag.String("out", ".", "`folder` for timed.csv, timeless.csv and relationships.csv")
	shape := flag.String("shape", "plain", "payments, or one of "+strings.Join(slices.Sorted(maps.Keys(shapes)), ", "))
	flag.Parse()
	if err := generate(*nodes, *end, *shape, *out); err != nil {
		log.Fatal("graphgen: ", err)
	}
}

func generate(nodes int, lastDay, shapeName, folder string) error {
	end, err := time.Parse(time.DateOnly, lastDay)
	if err != nil {
		return fmt.Errorf("-end must be a date such as 2023-12-31: %w", err)
	}
	if nodes < 2 {
		return errors.New("-nodes must be 2 or more")
	}
	rows, err := filesOf(newGraph(nodes, end), shapeName)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(folder, 0o750); err != nil {
		return err
	}
	timedErr := writeCSV(filepath.Join(folder, "timed.csv"), rows.timed)
	timelessErr := writeCSV(filepath.Join(folder, "timeless.csv"), rows.timeless)
	relationshipsErr := writeCSV(filepath.Join(folder, "relationships.csv"), rows.relationships)
	return errors.Join(timedErr, timelessErr, relationshipsErr)
}

// files yields the rows of each file, header first.
type files struct{ timed, timeless, relationships iter.Seq[[]string] }

func filesOf(g *graph, shapeName string) (files, error) {
	if shapeName == "payments" {
		return newPayments(g).files(), nil
	}
	shape, known := shapes[shapeName]
	if !known {
		return files{}, fmt.Errorf("there is no shape %q; -help lists them", shapeName)
	}
	return files{
		timed:         g.reshape(g.events, shape.event, nil),
		timeless:      g.reshape(g.branches, shape.branch, nil),
		relationships: g.reshape(g.relationships, shape.relationship, shape.moreRelationships),
	}, nil
}

func writeCSV(path string, rows iter.Seq[[]string]) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	w := csv.NewWriter(file)
	for row := range rows {
		if w.Write(row) != nil {
			break
		}
	}
	w.Flush()
	return errors.Join(w.Error(), file.Close())
}
