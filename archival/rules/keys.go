package rules

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/identity"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
)

// Keys returns what identifies a node, by precedence: the configured keys of labels, that of every label, and then
// the uniqueness constraints among the indexes.
func Keys(configured map[string][]string, indexes []format.IndexDefinition) format.Keys {
	var keys format.Keys
	for _, label := range slices.Sorted(maps.Keys(configured)) {
		if label != format.AnyLabel && len(configured[label]) > 0 {
			keys = append(keys, format.DefineKey(label, configured[label]))
		}
	}
	if properties := configured[format.AnyLabel]; len(properties) > 0 {
		keys = append(keys, format.DefineKey(format.AnyLabel, properties))
	}
	return append(keys, Constraints(indexes)...)
}

// Constraints returns the uniqueness constraints on nodes among the indexes, as keys.
func Constraints(indexes []format.IndexDefinition) format.Keys {
	var constraints format.Keys
	for _, index := range indexes {
		if index.Unique && !index.Relationship {
			constraints = append(constraints, format.DefineKey(index.Labels[0], index.Properties))
		}
	}
	// They are not ordered by name, which a rebuilt store may choose anew.
	compare := func(a, b *format.KeyDefinition) int {
		return cmp.Or(cmp.Compare(a.Label, b.Label), slices.Compare(a.Properties, b.Properties))
	}
	slices.SortFunc(constraints, compare)
	return slices.CompactFunc(constraints, func(a, b *format.KeyDefinition) bool { return compare(a, b) == 0 })
}

// NewJudge returns the judge of identity for a source that has these indexes. Its keys include the constraints of the
// archive's earlier stores, since a rebuilt store may lack its own for a while.
func (r Rules) NewJudge(
	ctx context.Context, source *neo4jdb.Database, present []format.IndexDefinition, archive archival.Catalog,
) (*identity.Judge, error) {
	archived, err := archive.Definitions(ctx)
	if err != nil {
		return nil, err
	}
	keys := Keys(r.Settings.Keys, slices.Concat(present, archived))
	return identity.NewJudge(source, keys, Constraints(present)), nil
}

// ReadJudge is NewJudge for a caller that has not read the source's indexes.
func (r Rules) ReadJudge(
	ctx context.Context, source *neo4jdb.Database, archive archival.Catalog,
) (*identity.Judge, error) {
	present, err := source.Definitions(ctx)
	if err != nil {
		return nil, err
	}
	return r.NewJudge(ctx, source, present, archive)
}

// Drafter returns what encodes the entities of a source, with the keys of its judge.
func (r Rules) Drafter(source *neo4jdb.Database, judge *identity.Judge) Drafter {
	return Drafter{Store: format.StoreOf(source.StoreID), Keys: judge.Keys(), LeaveOut: r.Settings.LeaveOut}
}
