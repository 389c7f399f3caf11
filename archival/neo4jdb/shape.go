package neo4jdb

import (
	"context"
	"fmt"

	"github.com/coldgraph/coldgraph/config"
)

// The reads in this file say how the nodes of a graph are linked. Like those of population.go, each tries once, and
// only until the deadline of its context.

// An Ownership says how a hop from the nodes of one label reaches those of another, in the whole graph.
type Ownership struct {
	// Owners counts the nodes of the first label that have the hop.
	Owners int64
	// Reached has all that the hop leads to from them, whatever its label.
	Reached []ReachedNodes
	// Nodes counts those of the second label, and Orphans those of them to which no such relationship leads.
	Nodes, Orphans int64
}

// ReachedNodes counts the relationships to the nodes with one set of labels.
type ReachedNodes struct {
	Labels []string
	Count  int64
	Shared int64 // those whose node has another of the same type and direction
}

// Ownership looks at every relationship of a hop.
func (db *Database) Ownership(
	ctx context.Context, owner string, hop config.Hop, dependent string,
) (found Ownership, err error) {
	arrow := "<-[:" + Quote(hop.Type) + "]-"
	if hop.Outgoing {
		arrow = "-[:" + Quote(hop.Type) + "]->"
	}
	ownersOfDependent := db.Server.countCypher("()" + arrow + "(d)")
	countIf := func(test string) string { return "count(CASE WHEN " + test + " THEN 1 END)" }

	cypher := fmt.Sprintf("MATCH (:%s)%s(d) RETURN labels(d), count(*), %s",
		Quote(owner), arrow, countIf(ownersOfDependent+" > 1"))
	err = db.readByDeadline(ctx, cypher, nil, func(row []any) error {
		reached := ReachedNodes{Labels: asList[string](row[0]), Count: as[int64](row[1]), Shared: as[int64](row[2])}
		found.Reached = append(found.Reached, reached)
		return nil
	})
	if err != nil {
		return found, err
	}

	cypher = fmt.Sprintf("MATCH (o:%s) WITH %s AS owners MATCH (d:%s) RETURN owners, count(*), %s",
		Quote(owner), countIf(db.Server.countCypher("(o)"+arrow+"()")+" > 0"),
		Quote(dependent), countIf(ownersOfDependent+" = 0"))
	err = db.readByDeadline(ctx, cypher, nil, func(row []any) error {
		found.Owners = as[int64](row[0])
		found.Nodes = as[int64](row[1])
		found.Orphans = as[int64](row[2])
		return nil
	})
	return found, err
}

// A Repetition says how many relationships of one type lie between the same two nodes.
type Repetition struct {
	Average float64
	Most    int64
}

// Repetition looks at the relationships of the first nodes that have any of a type.
func (db *Database) Repetition(ctx context.Context, relationshipType string) (found Repetition, err error) {
	cypher := fmt.Sprintf("MATCH (a)-[:%[1]s]->() WITH DISTINCT a LIMIT 1000 MATCH (a)-[:%[1]s]->(b) "+
		"WITH a, b LIMIT 100000 WITH a, b, count(*) AS parallel RETURN avg(parallel), max(parallel)",
		Quote(relationshipType))
	err = db.readByDeadline(ctx, cypher, nil, func(row []any) error {
		found = Repetition{Average: as[float64](row[0]), Most: as[int64](row[1])}
		return nil
	})
	return found, err
}
