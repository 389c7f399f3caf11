package neo4jdb

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/coldgraph/coldgraph/archival/format"
)

// essentialOptions decide what an index finds. The others tune it, and differ from version to version.
var essentialOptions = []string{"fulltext.analyzer", "vector.dimensions", "vector.similarity_function"}

// CreateIndexes creates indexes and uniqueness constraints, waits until they are online, and returns those that it
// made. Where the server or the data does not allow one, it makes the nearest that is possible, or none, and warns.
func (db *Database) CreateIndexes(
	ctx context.Context, definitions []format.IndexDefinition,
) (online []format.IndexDefinition, warnings []string, err error) {
	var created []format.IndexDefinition
	for _, definition := range definitions {
		nearest, warning, err := db.createNearestIndex(ctx, definition)
		if err != nil {
			return nil, nil, fmt.Errorf("create the index %q: %w", definition.Name, err)
		}
		if nearest != nil {
			created = append(created, *nearest)
		}
		if warning != "" {
			warnings = append(warnings, warning)
		}
	}
	states, err := db.awaitIndexes(ctx)
	if err != nil {
		return nil, nil, fmt.Errorf("wait for the indexes: %w", err)
	}
	for _, definition := range created {
		state := states[definition.Name]
		if state.online() {
			online = append(online, definition)
			continue
		}
		if err := db.write(ctx, "DROP INDEX "+Quote(definition.Name), nil, nil); err != nil {
			return nil, nil, fmt.Errorf("drop the failed index %q: %w", definition.Name, err)
		}
		warning := leftOutWarning(definition, "it cannot hold this data: %.200s", oneLine(state.failure))
		warnings = append(warnings, warning)
	}
	return online, warnings, nil
}

// createNearestIndex creates an index. If the server refuses, it tries again without the uniqueness, and then without
// the tuning. It returns what it created, or nil, and a warning unless that is what was wanted.
func (db *Database) createNearestIndex(
	ctx context.Context, index format.IndexDefinition,
) (created *format.IndexDefinition, warning string, err error) {
	if !db.Server.hasIndexType(index.Type) {
		return nil, leftOutWarning(index, "%s has no %s indexes", db.Server, strings.ToLower(index.Type)), nil
	}
	for {
		err := db.write(ctx, indexStatement(index), nil, nil)
		if !Failed(err, Refused) {
			return &index, warning, err
		}
		var concession string
		essential := onlyEssential(index.Options)
		switch {
		case index.Unique:
			index.Unique = false
			concession = fmt.Sprintf("the uniqueness constraint %q is a plain index here, because %v", index.Name, err)
		case len(essential) < len(index.Options):
			index.Options = essential
			concession = fmt.Sprintf("the index %q has the default tuning here, because %v", index.Name, err)
		default:
			return nil, leftOutWarning(index, "%v", err), nil
		}
		if warning == "" { // The first concession is the greater one.
			warning = concession
		}
	}
}

func leftOutWarning(index format.IndexDefinition, reason string, arguments ...any) string {
	return fmt.Sprintf("the index %q is left out, because %s", index.Name, fmt.Sprintf(reason, arguments...))
}

func onlyEssential(options map[string]any) map[string]any {
	essential := maps.Clone(options)
	maps.DeleteFunc(essential, func(name string, _ any) bool { return !slices.Contains(essentialOptions, name) })
	return essential
}

// indexStatement returns the statement that creates an index or a constraint. A definition comes from the archive, so
// none of its text reaches the statement unless it is quoted or known.
func indexStatement(index format.IndexDefinition) string {
	name := Quote(index.Name)
	labels := joinMapped(index.Labels, "|", Quote)
	pattern := "(e:" + labels + ")"
	if index.Relationship {
		pattern = "()-[e:" + labels + "]-()"
	}
	properties := joinMapped(index.Properties, ", ", func(key string) string { return "e." + Quote(key) })
	if index.Unique {
		const layout = "CREATE CONSTRAINT %s IF NOT EXISTS FOR %s REQUIRE (%s) IS UNIQUE"
		return fmt.Sprintf(layout, name, pattern, properties)
	}

	on := "(" + properties + ")"
	if index.Type == "FULLTEXT" {
		on = "EACH [" + properties + "]"
	}
	keywords := "INDEX" // Without a type, it is a B-tree on 4.4 and a range index later.
	switch index.Type {
	case "TEXT", "POINT", "FULLTEXT", "VECTOR":
		keywords = index.Type + " INDEX"
	}
	statement := fmt.Sprintf("CREATE %s %s IF NOT EXISTS FOR %s ON %s", keywords, name, pattern, on)
	if len(index.Options) == 0 {
		return statement
	}
	var literals literalWriter
	return statement + " OPTIONS {indexConfig: " + literals.value(withIntegers(index.Options)) + "}"
}

// withIntegers turns whole numbers back into integers, since JSON has made every number a float. Factors were floats
// before, and so were the numbers in lists, which are the bounds of a point index.
func withIntegers(options map[string]any) map[string]any {
	converted := maps.Clone(options)
	for name, value := range options {
		number, isFloat := value.(float64)
		if isFloat && number == math.Trunc(number) && !strings.HasSuffix(name, "_factor") {
			converted[name] = int64(number)
		}
	}
	return converted
}
