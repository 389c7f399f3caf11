package probe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/archival/progress"
)

const (
	maxProven     = 10_000_000 // nodes of one label; a proof keeps eight bytes for each
	maxCandidates = 3
)

var errNoKey = errors.New("not a key")

// findKeys proposes a key only on proof: a constraint, or a look at every node.
func (s *Survey) findKeys(ctx context.Context, db *neo4jdb.Database, meter *progress.Meter) error {
	limited, cancel := context.WithTimeoutCause(ctx, stepLimit, errOutOfTime)
	defer cancel()
	definitions, err := db.Definitions(limited)
	if err != nil {
		return err
	}
	// Hubs are small and need a key most, so they must not wait for the large labels.
	labels := slices.DeleteFunc(slices.Clone(s.Labels), func(g *Group) bool { return g.Proposal == NotSampled })
	slices.SortStableFunc(labels, func(a, b *Group) int { return cmp.Compare(a.Count, b.Count) })
	return step(ctx, labels, meter, "Proving keys", func(ctx context.Context, g *Group) error {
		if g.Key = g.constrainedKey(definitions); g.Key != nil {
			g.KeyReason = "a uniqueness constraint"
			return nil
		}
		if g.Proposal == Covered {
			return nil
		}
		return g.proveKey(ctx, db)
	})
}

// constrainedKey returns the shortest unique properties that no sampled node lacks.
func (g *Group) constrainedKey(definitions []format.IndexDefinition) (key []string) {
	for _, d := range definitions {
		if !d.Unique || d.Relationship || d.Labels[0] != g.Name || key != nil && len(key) <= len(d.Properties) {
			continue
		}
		if g.all(func(n neo4jdb.Specimen) bool {
			return !slices.ContainsFunc(d.Properties, func(property string) bool { return n.Properties.Get(property) == nil })
		}) {
			key = d.Properties
		}
	}
	return key
}

func (g *Group) proveKey(ctx context.Context, db *neo4jdb.Database) error {
	g.KeyReason = "no property that is named like a key is present and unique on every node"
	for _, property := range g.keyCandidates() {
		err := errOutOfTime
		if g.Count <= maxProven {
			err = proveUnique(ctx, db, g.Name, property)
		}
		switch {
		case err == nil:
			g.Key, g.KeyReason = []string{property}, "present and unique on every node"
			return nil
		case !errors.Is(err, errNoKey):
			g.KeyReason = fmt.Sprintf("%s is unique in a sample, but there are too many nodes to prove it", property)
			return err
		}
	}
	return nil
}

// keyCandidates returns the likeliest properties that are present and unique in the sample.
func (g *Group) keyCandidates() (candidates []string) {
	ranks := map[string]int{}
	for _, property := range g.sample[0].Properties {
		rank, likely := keyRank(g.Name, property.Key)
		seen := map[any]bool{}
		if likely && g.all(func(n neo4jdb.Specimen) bool {
			switch value := n.Properties.Get(property.Key); value.(type) {
			case string, int64:
				seen[value] = true
				return true
			}
			return false
		}) && len(seen) == len(g.sample) {
			candidates, ranks[property.Key] = append(candidates, property.Key), rank
		}
	}
	slices.SortStableFunc(candidates, func(a, b string) int { return cmp.Compare(ranks[a], ranks[b]) })
	return candidates[:min(len(candidates), maxCandidates)]
}

// proveUnique fails with errNoKey unless every node has a value of its own. It compares the hashes that the archive would.
func proveUnique(ctx context.Context, db *neo4jdb.Database, label, property string) error {
	definition := format.DefineKey(label, []string{property})
	var hashes []format.Hash
	err := db.EachValue(ctx, nodesOf(label), property, func(value any) error {
		key := definition.Key(format.Properties{{Key: property, Value: value}})
		if key.IsZero() {
			return errNoKey
		}
		hashes = append(hashes, key.Hash)
		return nil
	})
	slices.Sort(hashes)
	if err == nil && len(slices.Compact(hashes)) < len(hashes) {
		return errNoKey
	}
	return err
}
