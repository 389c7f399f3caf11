package neo4jdb

import (
	"context"
	"maps"
	"slices"
)

// The driver and the server both pay far more for a record than for a row within one, so rows travel in packs. The server
// holds a pack whole, which is why those with properties are small.
const (
	barePack = 64
	fullPack = 16
)

// A Window is the ids from From up to, but not including, To.
type Window struct{ From, To int64 }

// A seek gives the clause that cuts its ids into lists called pack, and that clause's parameters.
type seek func(pack int) (string, parameters)

func (w Window) packs(pack int) (string, parameters) {
	return "UNWIND range($from, $to - 1, $pack) AS at WITH range(at, CASE WHEN at + $pack < $to THEN at + $pack ELSE $to END - 1) AS pack",
		parameters{"from": w.From, "to": w.To, "pack": pack}
}

func listed(ids []int64) seek {
	return func(pack int) (string, parameters) {
		return "UNWIND $packs AS pack", parameters{"packs": slices.Collect(slices.Chunk(ids, pack))}
	}
}

const (
	nodesInPack = "MATCH (n) WHERE id(n) IN pack"
	linksInPack = "MATCH (a)-[r]->(b) WHERE id(r) IN pack"
)

// A query matches the ids in the list pack, and gives a row for each match.
type query struct {
	match, row string
	values     parameters
	detail     Detail
}

// seek passes visit each row.
func (db *Database) seek(ctx context.Context, run runner, ids seek, q query, visit func(row []any) error) error {
	pack := barePack
	if q.detail&WithProperties != 0 {
		pack = fullPack
	}
	if db.unpacked.Load() {
		pack = 1
	}
	cypher, values := ids(pack)
	maps.Copy(values, q.values)
	cypher += " CALL { WITH pack " + q.match + " RETURN collect([" + q.row + "]) AS rows } WITH rows WHERE rows <> [] RETURN rows"
	return db.readPacks(ctx, run, cypher, values, pack > 1, visit)
}

// readPacks visits the rows of a statement whose records are lists of them. If those lists are packed and the server has
// no room for one, it fails as Contended, so that the caller tries again; rows travel one by one from then on.
func (db *Database) readPacks(ctx context.Context, run runner, cypher string, values parameters, packed bool, visit func(row []any) error) error {
	var refused error
	err := run(ctx, cypher, values, func(record []any) error {
		for _, row := range as[[]any](record[0]) {
			if refused = visit(as[[]any](row)); refused != nil {
				break
			}
		}
		return refused
	})
	if refused == nil && packed && Failed(err, TooBig) {
		db.unpacked.Store(true)
		return &Error{Failure: Contended, message: err.Error()}
	}
	return err
}

// propertiesOf hides the variable from the planner. Where a statement also tests `n.key IS NOT NULL`, Neo4j 5.26 answers
// a plain properties(n) with true in place of that key's value.
func propertiesOf(variable string) string { return "properties([" + variable + "][0])" }
