package importer

import (
	"context"
	"fmt"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/rules"
)

// readDefinitions adds the Neo4j indexes that an old index defines to the report. Of two that clash, the first stays.
func (im *importer) readDefinitions(ctx context.Context, index string) error {
	var statements []string
	start := func() { statements = nil }
	err := im.Old.ReadIndex(ctx, index, start, func(page []archival.RawDocument) error {
		for _, document := range page {
			statements = append(statements, statementsIn(document.Source)...)
		}
		return nil
	})
	if err != nil {
		return AboutOldCluster(err)
	}

	report := im.state.Report.Import
	for _, statement := range statements {
		definition, err := parseDefinition(statement)
		switch {
		case err != nil:
			report.UnreadableIndexes++
			report.Problems = appendProblems(report.Problems, fmt.Sprintf("%s: %.200q: %v", index, statement, err))
		case definition != nil && !slices.ContainsFunc(report.Indexes, clashesWith(*definition)):
			report.Indexes = append(report.Indexes, *definition)
		}
	}
	return nil
}

// statementsIn returns the statements in a document. The old archiver wrote either a document for each Neo4j index, or
// a single document that has the statements as its keys.
func statementsIn(source string) []string {
	if statement := gjson.Get(source, "createStatement"); statement.Exists() {
		return []string{statement.String()}
	}
	var statements []string
	gjson.Parse(source).ForEach(func(key, _ gjson.Result) bool {
		statements = append(statements, key.Str)
		return true
	})
	return statements
}

// saveDefinitions adds the old Neo4j indexes to the archive's, and derives the keys of nodes from them all. Where an
// old one clashes with one that the archive has, the archive's stays.
func (im *importer) saveDefinitions(ctx context.Context) error {
	known, err := im.Archive.Definitions(ctx)
	if err != nil {
		return err
	}
	imported := slices.Clone(im.state.Report.Import.Indexes)
	anyNew := false
	for i, definition := range imported {
		if clash := slices.IndexFunc(known, clashesWith(definition)); clash >= 0 {
			// The definitions that are saved last win, so the archive's is saved again in place of the old one.
			imported[i] = known[clash]
		} else {
			known = append(known, definition)
			anyNew = true
		}
	}
	im.keys = rules.Keys(im.Settings.Keys, known)
	if !anyNew {
		return nil
	}
	return im.Archive.SaveDefinitions(ctx, format.ImportedStore, imported)
}

// clashesWith returns a test for the definitions that cannot exist beside this one in a database.
func clashesWith(definition format.IndexDefinition) func(format.IndexDefinition) bool {
	return func(other format.IndexDefinition) bool {
		return other.Name == definition.Name || other.SameAs(definition)
	}
}
