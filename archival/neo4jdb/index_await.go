package neo4jdb

import (
	"context"
	"fmt"
	"maps"
	"time"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/internal/sleep"
)

// populationStallTimeout is how long populating indexes may make no progress.
const populationStallTimeout = 30 * time.Minute

// CheckIndexes waits for populating indexes, and fails unless an index of each definition's name is online.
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

// awaitIndexes returns the state of each index by its name, once each is online or has failed.
func (db *Database) awaitIndexes(ctx context.Context) (map[string]indexState, error) {
	var previous map[string]indexState
	lastProgress := time.Now()
	for pause := 20 * time.Millisecond; ; pause = min(pause*3/2, time.Second) {
		states, err := db.indexStates(ctx)
		if err != nil || !anyPopulating(states) {
			return states, err
		}
		if !maps.Equal(states, previous) {
			previous = states
			lastProgress = time.Now()
		} else if time.Since(lastProgress) > populationStallTimeout {
			return nil, fmt.Errorf("they made no progress in %s; give Neo4j more memory", populationStallTimeout)
		}
		if err := sleep.For(ctx, pause); err != nil {
			return nil, err
		}
	}
}

// An indexState is a row of SHOW INDEXES.
type indexState struct {
	state   string
	failure string
	percent float64 // shows that a populating index makes progress
}

func (s indexState) online() bool { return s.state == "ONLINE" }

func anyPopulating(states map[string]indexState) bool {
	for _, index := range states {
		if index.state == "POPULATING" {
			return true
		}
	}
	return false
}

func (db *Database) indexStates(ctx context.Context) (map[string]indexState, error) {
	const cypher = "SHOW INDEXES YIELD name, state, failureMessage, populationPercent"
	states := map[string]indexState{}
	err := db.read(ctx, cypher, nil, func(row []any) error {
		states[as[string](row[0])] = indexState{
			state:   as[string](row[1]),
			failure: as[string](row[2]),
			percent: as[float64](row[3]),
		}
		return nil
	})
	return states, err
}
