package neo4jdb

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/coldgraph/coldgraph/archival/format"
)

// populationLimit is how long indexes may make no progress.
const populationLimit = 30 * time.Minute

// essentialOptions decide what an index finds. The others tune it, and differ from version to version.
var essentialOptions = []string{"fulltext.analyzer", "vector.dimensions", "vector.similarity_function"}

// CreateIndexes creates indexes and uniqueness constraints, waits until they are online, and returns those that it
// made. Where the server or the data does not allow one, it makes the nearest that is possible, or none, and warns.
func (db *Database) CreateIndexes(ctx context.Context, definitions []format.IndexDefinition) (made []format.IndexDefinition, warnings []string, err error) {
	for _, definition := range definitions {
		created, warning, err := db.createIndex(ctx, definition)
		if err != nil {
			return nil, nil, fmt.Errorf("create the index %q: %w", definition.Name, err)
		}
		if created != nil {
			made = append(made, *created)
		}
		if warning != "" {
			warnings = append(warnings, warning)
		}
	}
	states, err := db.awaitIndexes(ctx)
	if err != nil {
		return nil, nil, fmt.Errorf("wait for the indexes: %w", err)
	}
	var online []format.IndexDefinition
	for _, definition := range made {
		state := states[definition.Name]
		if state.online() {
			online = append(online, definition)
			continue
		}
		if err := db.write(ctx, "DROP INDEX "+Quote(definition.Name), nil, nil); err != nil {
			return nil, nil, fmt.Errorf("drop the failed index %q: %w", definition.Name, err)
		}
		warnings = append(warnings, fmt.Sprintf("the index %q is left out, because it cannot hold this data: %.200s", definition.Name, oneLine(state.failure)))
	}
	return online, warnings, nil
}

func (db *Database) createIndex(ctx context.Context, d format.IndexDefinition) (created *format.IndexDefinition, warning string, err error) {
	if !db.Server.hasIndexType(d.Type) {
		return nil, fmt.Sprintf("the index %q is left out, because %s has no %s indexes", d.Name, db.Server, strings.ToLower(d.Type)), nil
	}
	refusal := db.write(ctx, indexStatement(d), nil, nil)
	if !Failed(refusal, Refused) {
		return &d, "", refusal
	}
	essential := maps.Clone(d.Options)
	maps.DeleteFunc(essential, func(name string, _ any) bool { return !slices.Contains(essentialOptions, name) })
	switch {
	case d.Unique:
		d.Unique = false
		warning = fmt.Sprintf("the uniqueness constraint %q is a plain index here, because %v", d.Name, refusal)
	case len(essential) < len(d.Options):
		d.Options = essential
		warning = fmt.Sprintf("the index %q has the default tuning here, because %v", d.Name, refusal)
	default:
		return nil, fmt.Sprintf("the index %q is left out, because %v", d.Name, refusal), nil
	}
	created, worse, err := db.createIndex(ctx, d)
	if created == nil {
		warning = worse
	}
	return created, warning, err
}

func (s Server) hasIndexType(kind string) bool {
	switch kind {
	case "RANGE", "TEXT", "FULLTEXT":
		return true
	case "POINT": // 4.4 takes the statement, but its planner never uses such an index
		return s.AtLeast(5, 0)
	}
	return kind == "VECTOR" && s.AtLeast(5, 15)
}

// IndexScript returns statements for `cypher-shell --fail-at-end`. Each constraint is followed by a plain index of the
// same name, which is made only if the constraint could not be.
func IndexScript(definitions []format.IndexDefinition) string {
	var script strings.Builder
	for _, d := range definitions {
		script.WriteString(indexStatement(d) + ";\n")
		if d.Unique {
			d.Unique = false
			script.WriteString(indexStatement(d) + ";\n")
		}
	}
	return script.String() + "CALL db.awaitIndexes(86400);\n"
}

// indexStatement has no text from the definition that is not quoted or looked up. An index without a type is a B-tree
// on 4.4 and a range index later.
func indexStatement(d format.IndexDefinition) string {
	var labels, properties []string
	for _, label := range d.Labels {
		labels = append(labels, Quote(label))
	}
	for _, property := range d.Properties {
		properties = append(properties, "e."+Quote(property))
	}
	pattern, on := "(e:"+strings.Join(labels, "|")+")", "("+strings.Join(properties, ", ")+")"
	if d.Relationship {
		pattern = "()-[e:" + strings.Join(labels, "|") + "]-()"
	}
	if d.Unique {
		return fmt.Sprintf("CREATE CONSTRAINT %s IF NOT EXISTS FOR %s REQUIRE %s IS UNIQUE", Quote(d.Name), pattern, on)
	}
	if d.Type == "FULLTEXT" {
		on = "EACH [" + strings.Join(properties, ", ") + "]"
	}
	kind := map[string]string{"TEXT": "TEXT ", "POINT": "POINT ", "FULLTEXT": "FULLTEXT ", "VECTOR": "VECTOR "}[d.Type]
	statement := fmt.Sprintf("CREATE %sINDEX %s IF NOT EXISTS FOR %s ON %s", kind, Quote(d.Name), pattern, on)
	if len(d.Options) == 0 {
		return statement
	}
	// JSON has made every number a float. Those in lists are the bounds of a point index, and were floats before.
	options := maps.Clone(d.Options)
	for name, value := range options {
		if f, isFloat := value.(float64); isFloat && f == math.Trunc(f) && !strings.HasSuffix(name, "_factor") {
			options[name] = int64(f)
		}
	}
	return statement + " OPTIONS {indexConfig: " + new(speller).value(options) + "}"
}

type indexState struct {
	state, failure string
	percent        float64
}

func (s indexState) online() bool { return s.state == "ONLINE" }

func (db *Database) indexStates(ctx context.Context) (map[string]indexState, error) {
	states := map[string]indexState{}
	return states, db.read(ctx, "SHOW INDEXES YIELD name, state, failureMessage, populationPercent", nil, func(row []any) error {
		states[as[string](row[0])] = indexState{as[string](row[1]), as[string](row[2]), as[float64](row[3])}
		return nil
	})
}

// awaitIndexes returns once each index is online or has failed.
func (db *Database) awaitIndexes(ctx context.Context) (map[string]indexState, error) {
	var before map[string]indexState
	progressed := time.Now()
	for pause := 20 * time.Millisecond; ; pause = min(pause*3/2, time.Second) {
		states, err := db.indexStates(ctx)
		if err != nil || !slices.ContainsFunc(slices.Collect(maps.Values(states)), func(s indexState) bool { return s.state == "POPULATING" }) {
			return states, err
		}
		if !maps.Equal(states, before) {
			before, progressed = states, time.Now()
		} else if time.Since(progressed) > populationLimit {
			return nil, fmt.Errorf("they made no progress in %s; give Neo4j more memory", populationLimit)
		}
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-time.After(pause):
		}
	}
}

// CheckIndexes fails unless an index of each definition's name is online.
func (db *Database) CheckIndexes(ctx context.Context, definitions []format.IndexDefinition) error {
	states, err := db.awaitIndexes(ctx)
	if err != nil {
		return fmt.Errorf("wait for the indexes: %w", err)
	}
	for _, definition := range definitions {
		if !states[definition.Name].online() {
			return fmt.Errorf("the index %q is not online", definition.Name)
		}
	}
	return nil
}
