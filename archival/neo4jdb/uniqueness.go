package neo4jdb

import (
	"context"
	"fmt"
	"slices"
)

// matchLabel binds n to the nodes with a label, or for "" to those without any.
func matchLabel(label string) string {
	if label == "" {
		return "MATCH (n) WHERE labels(n) = []"
	}
	return "MATCH (n:" + Quote(label) + ")"
}

// CountLabel counts the nodes with a label, or for "" those without any.
func (db *Database) CountLabel(ctx context.Context, label string) (int64, error) {
	return db.readInteger(ctx, matchLabel(label)+" RETURN count(n)", nil)
}

// ValueCounts say of one property how many nodes have it, and how many different values those have.
type ValueCounts struct{ Nodes, Values int64 }

// CountValues counts the values of each property among the first nodes of a label. It takes fewer than limit if the
// server has no memory for their values, and in the end none.
func (db *Database) CountValues(ctx context.Context, label string, limit int) (map[string]ValueCounts, error) {
	const shrinkBy = 10
	cypher := matchLabel(label) + " WITH n LIMIT $limit" +
		" UNWIND keys(n) AS key RETURN key, count(*), count(DISTINCT n[key])"
	for ; limit > 1; limit /= shrinkBy {
		counts := map[string]ValueCounts{}
		err := Retry(ctx, func() error {
			return db.read(ctx, cypher, parameters{"limit": limit}, func(row []any) error {
				counts[as[string](row[0])] = ValueCounts{Nodes: as[int64](row[1]), Values: as[int64](row[2])}
				return nil
			})
		})
		if !Failed(err, TooBig) {
			return counts, err
		}
	}
	return nil, nil
}

// EachKeyValue visits the values of some properties, for every node of a label that has them all. It tries once.
func (db *Database) EachKeyValue(
	ctx context.Context, label string, properties []string, visit func(values []any) error,
) error {
	columns := joinMapped(properties, ", ", func(property string) string { return "n." + Quote(property) })
	return db.stream(ctx, fmt.Sprintf("%s RETURN [%s]", matchLabel(label), columns), nil, func(row []any) error {
		values := as[[]any](row[0])
		if slices.ContainsFunc(values, func(value any) bool { return value == nil }) {
			return nil
		}
		for i, value := range values {
			values[i] = valueFrom(value)
		}
		return visit(values)
	})
}
