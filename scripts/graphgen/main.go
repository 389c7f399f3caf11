// Command graphgen writes a graph shaped like Insights data, as files for neo4j-admin's importer.
//
// Issues, commits, builds and scans are spread evenly over four years. A node has 17 properties and 1.2 relationships, a
// third of them to timeless branches whose sizes follow a power law. The same flags give the same graph.
package main

import (
	"encoding/csv"
	"errors"
	"flag"
	"fmt"
	"iter"
	"log"
	"os"
	"path/filepath"
	"time"
)

func main() {
	log.SetFlags(0)
	nodes := flag.Int("nodes", 20_000, "number of nodes that have a time; one branch is added for every 500")
	end := flag.String("end", "2023-12-31", "`date` on which the four years end")
	out := flag.String("out", ".", "`folder` for nodes.csv, branches.csv and relationships.csv")
	flag.Parse()
	if err := generate(*nodes, *end, *out); err != nil {
		log.Fatal("graphgen: ", err)
	}
}

func generate(nodes int, lastDay, folder string) error {
	end, err := time.Parse(time.DateOnly, lastDay)
	if err != nil {
		return fmt.Errorf("-end must be a date such as 2023-12-31: %w", err)
	}
	if nodes < 1 {
		return errors.New("-nodes must be 1 or more")
	}
	if err := os.MkdirAll(folder, 0o750); err != nil {
		return err
	}
	g := newGraph(nodes, end)
	return errors.Join(
		writeCSV(filepath.Join(folder, "nodes.csv"), g.events),
		writeCSV(filepath.Join(folder, "branches.csv"), g.branches),
		writeCSV(filepath.Join(folder, "relationships.csv"), g.relationships),
	)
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
