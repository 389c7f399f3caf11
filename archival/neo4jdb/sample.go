package neo4jdb

import (
	"context"
	"maps"
	"slices"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

// A SampledEntity is a node or a relationship of a sample. A relationship has no labels, and its ends hold only the
// properties that were asked for.
type SampledEntity struct {
	format.Node
	Start, End     format.Node
	StartID, EndID int64
}

// sampleReach is how many entities a sample scans at each end of a label or a type. That takes about a second. Only
// tests change it.
var sampleReach int64 = 1_000_000

// Sample visits about want members of a population of this size, and all of them if there are no more. They are spread
// evenly over it or, if it is very large, over its two ends. The same graph gives the same sample.
func (db *Database) Sample(
	ctx context.Context, of Population, size, want int64, endProperties []string, visit func(SampledEntity),
) error {
	scanned := min(max(size, 1), 2*sampleReach)
	s := &sampling{
		db:            db,
		of:            of,
		endProperties: endProperties,
		visit:         visit,
		seen:          map[int64]bool{},
		startLabels:   map[string]int{},
		values: parameters{
			"reach": sampleReach,
			"both":  2 * sampleReach,
			"share": float64(want) / float64(scanned),
			"most":  2 * want,
			"ends":  append([]string{}, endProperties...), // never nil
		},
	}
	if size <= 2*sampleReach {
		return s.pickFrom(ctx, of.match()+" WITH e LIMIT $both")
	}
	if err := s.pickFrom(ctx, of.match()+" WITH e LIMIT $reach"); err != nil {
		return err
	}
	return s.pickFrom(ctx, s.matchLast())
}

// A sampling is a sample being taken.
type sampling struct {
	db            *Database
	of            Population
	endProperties []string
	values        parameters
	visit         func(SampledEntity)

	seen        map[int64]bool
	startLabels map[string]int // counts them among the relationships seen
}

// matchLast matches the members with the highest ids, which tend to be the newest. The block format has no order of
// relationships, so those are found through the last nodes of the label at which most of them start.
func (s *sampling) matchLast() string {
	if s.of.Type == "" {
		return s.of.match() + " WITH e ORDER BY e DESC LIMIT $reach"
	}
	if len(s.startLabels) == 0 {
		return s.of.match() + " WITH e SKIP $reach LIMIT $reach"
	}
	label := slices.MaxFunc(slices.Sorted(maps.Keys(s.startLabels)), func(a, b string) int {
		return s.startLabels[a] - s.startLabels[b]
	})
	return "MATCH (n:" + Quote(label) + ") WITH n ORDER BY n DESC LIMIT $reach " +
		"MATCH (n)-[e:" + Quote(s.of.Type) + "]->() WITH e LIMIT $reach"
}

// pickFrom visits a share of what match binds to e, less what it has visited before.
func (s *sampling) pickFrom(ctx context.Context, match string) error {
	result := " WITH e RETURN id(e), labels(e), properties(e)"
	if s.of.Type != "" {
		result = " WITH e, startNode(e) AS a, endNode(e) AS b RETURN id(e), [], properties(e), " +
			"id(a), labels(a), [p IN $ends | a[p]], id(b), labels(b), [p IN $ends | b[p]]"
	}
	pick := " WITH e WHERE " + isInShare("e") + " WITH e LIMIT $most"
	err := s.db.readByDeadline(ctx, match+pick+result, s.values, func(row []any) error {
		if id := as[int64](row[0]); !s.seen[id] {
			s.seen[id] = true
			s.add(row[1:])
		}
		return nil
	})
	return usererror.Wrap("take a sample", err)
}

func (s *sampling) add(row []any) {
	specimen := SampledEntity{Node: nodeFrom(row[0], row[1])}
	if s.of.Type != "" {
		specimen.StartID = as[int64](row[2])
		specimen.Start = nodeFrom(row[3], namedValues(s.endProperties, row[4]))
		specimen.EndID = as[int64](row[5])
		specimen.End = nodeFrom(row[6], namedValues(s.endProperties, row[7]))
	}
	for _, label := range specimen.Start.Labels {
		s.startLabels[label]++
	}
	s.visit(specimen)
}

// namedValues pairs each name with the value at its position in a list.
func namedValues(names []string, list any) map[string]any {
	values := map[string]any{}
	for i, value := range as[[]any](list) {
		values[names[i]] = value
	}
	return values
}
