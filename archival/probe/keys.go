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
	// maxProvenNodes is the size of the largest label whose key is proved. A proof keeps eight bytes for each node.
	maxProvenNodes   = 10_000_000
	maxKeyCandidates = 3
)

var errNotAKey = errors.New("not a key")

// findKeys proposes a key only on proof: a uniqueness constraint, or a look at every node.
func (s *Survey) findKeys(ctx context.Context, db *neo4jdb.Database, meter *progress.Meter) error {
	listCtx, cancel := context.WithTimeoutCause(ctx, stepTimeout, errOutOfTime)
	defer cancel()
	definitions, err := db.Definitions(listCtx)
	if err != nil {
		return err
	}
	// The labels of dense nodes are small and need a key most, so the smallest labels come first.
	labels := groupsWhere(s.Labels, func(label *Group) bool { return label.Proposal != NotSampled })
	slices.SortStableFunc(labels, func(a, b *Group) int { return cmp.Compare(a.Count, b.Count) })
	return runStep(ctx, labels, meter, "Proving keys", func(ctx context.Context, label *Group) error {
		label.Key = label.keyFromConstraints(definitions)
		if label.Key != nil {
			label.KeyReason = "a uniqueness constraint"
			return nil
		}
		if label.Proposal == Covered {
			return nil
		}
		return label.proveKey(ctx, db)
	})
}

// keyFromConstraints returns the properties of the shortest uniqueness constraint that applies to every sampled node.
func (g *Group) keyFromConstraints(definitions []format.IndexDefinition) []string {
	var key []string
	for _, definition := range definitions {
		if !definition.Unique || definition.Relationship || definition.Labels[0] != g.Name {
			continue
		}
		isShorter := key == nil || len(definition.Properties) < len(key)
		if isShorter && g.allSampledHave(definition.Properties) {
			key = definition.Properties
		}
	}
	return key
}

func (g *Group) allSampledHave(properties []string) bool {
	return g.allSampled(func(node neo4jdb.SampledEntity) bool {
		lacks := func(property string) bool { return node.Properties.Get(property) == nil }
		return !slices.ContainsFunc(properties, lacks)
	})
}

// proveKey takes as the key the first candidate that is unique among all nodes, and sets KeyReason in any case.
func (g *Group) proveKey(ctx context.Context, db *neo4jdb.Database) error {
	for _, property := range g.keyCandidates() {
		err := g.proveUnique(ctx, db, property)
		if errors.Is(err, errNotAKey) {
			continue
		}
		if err != nil {
			g.KeyReason = fmt.Sprintf("%s is unique in a sample, but there are too many nodes to prove it", property)
			return err
		}
		g.Key = []string{property}
		g.KeyReason = "present and unique on every node"
		return nil
	}
	g.KeyReason = "no property that is named like a key is present and unique on every node"
	return nil
}

// keyCandidates returns the few properties that are most named like a key, of those that are unique in the sample.
func (g *Group) keyCandidates() []string {
	var candidates []string
	ranks := map[string]int{}
	for _, property := range g.sample[0].Properties {
		rank, likely := keyRank(g.Name, property.Key)
		if likely && g.isUniqueInSample(property.Key) {
			candidates = append(candidates, property.Key)
			ranks[property.Key] = rank
		}
	}
	slices.SortStableFunc(candidates, func(a, b string) int { return cmp.Compare(ranks[a], ranks[b]) })
	return candidates[:min(len(candidates), maxKeyCandidates)]
}

// isUniqueInSample reports whether each sampled node has a text or an integer of its own in this property.
func (g *Group) isUniqueInSample(property string) bool {
	distinct := map[any]bool{}
	for _, node := range g.sample {
		value := node.Properties.Get(property)
		switch value.(type) {
		case string, int64:
			distinct[value] = true
		}
	}
	return len(distinct) == len(g.sample)
}

// proveUnique fails with errNotAKey unless every node has a value of its own, and with errOutOfTime if there are too
// many nodes. It compares the same hashes as the archive would.
func (g *Group) proveUnique(ctx context.Context, db *neo4jdb.Database, property string) error {
	if g.Count > maxProvenNodes {
		return errOutOfTime
	}
	definition := format.DefineKey(g.Name, []string{property})
	var hashes []format.Hash
	err := db.EachValue(ctx, nodesOf(g.Name), property, func(value any) error {
		key := definition.Key(format.Properties{{Key: property, Value: value}})
		if key.IsZero() {
			return errNotAKey
		}
		hashes = append(hashes, key.Hash)
		return nil
	})
	if err != nil {
		return err
	}
	slices.Sort(hashes)
	if distinct := slices.Compact(hashes); len(distinct) < len(hashes) {
		return errNotAKey
	}
	return nil
}
