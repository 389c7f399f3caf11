package probe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/archival/progress"
)

const (
	// maxProvenNodes is the size of the largest label whose key is proved. A proof keeps eight bytes for each node.
	maxProvenNodes   = 10_000_000
	maxKeyCandidates = 5
	// minNumberedNodes is the size from which the integers of a label are unlikely to differ by chance.
	minNumberedNodes = 20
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
	return runStep(ctx, stepTimeout, labels, meter, "Proving keys", func(ctx context.Context, label *Group) error {
		label.Key = label.keyFromConstraints(definitions)
		if label.Key != nil {
			label.KeyReason = "a uniqueness constraint"
			return nil
		}
		if label.Proposal == Covered && label.hasTime() { // The key of the wider label serves.
			return nil
		}
		return label.proveKey(ctx, db)
	})
}

// keyFromConstraints returns the properties of the shortest uniqueness constraint that applies to every sampled node.
// It avoids those that users edit.
func (g *Group) keyFromConstraints(definitions []format.IndexDefinition) []string {
	var key []string
	for _, definition := range definitions {
		if !definition.Unique || definition.Relationship || definition.Labels[0] != g.Name {
			continue
		}
		isSteadier := len(definition.Properties) == len(key) && slices.ContainsFunc(key, isChangeable)
		isBetter := key == nil || len(definition.Properties) < len(key) || isSteadier
		isLeftOut := slices.ContainsFunc(definition.Properties, g.isLeftOut)
		if isBetter && !isLeftOut && g.allSampledHave(definition.Properties) {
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
	g.KeyReason = "no identifier is present and unique on every node"
	return nil
}

// keyCandidates returns the few properties that are likeliest to be a key, of those that are unique in the sample.
func (g *Group) keyCandidates() []string {
	var candidates []string
	ranks := map[string]int{}
	for _, property := range g.sample[0].Properties {
		if g.isTime(property.Key) || g.isLeftOut(property.Key) || !g.isUniqueInSample(property.Key) {
			continue
		}
		if rank, mayBeKey := g.rankAsKey(property.Key); mayBeKey {
			candidates = append(candidates, property.Key)
			ranks[property.Key] = rank
		}
	}
	slices.SortStableFunc(candidates, func(a, b string) int { return cmp.Compare(ranks[a], ranks[b]) })
	return candidates[:min(len(candidates), maxKeyCandidates)]
}

// rankAsKey orders the unique properties: the lower the rank, the better. Any name will do, but a name or an e-mail
// address may change. Free text, an amount and a time are unique only by chance.
func (g *Group) rankAsKey(property string) (rank int, mayBeKey bool) {
	rank, isNamedAsKey := keyRank(g.Name, property)
	afterNamed := 2 * len(keyWords)
	isFreeText := slices.ContainsFunc(g.values[property], func(value any) bool {
		text, _ := value.(string)
		return strings.ContainsFunc(text, unicode.IsSpace)
	})
	_, isText := g.values[property][0].(string)
	switch {
	case isNamedAsKey && !isChangeable(property):
		return rank, true
	case isNamedAsKey && lastWordOf(property) != "name":
		return afterNamed + rank, true
	case isNamedAsKey:
		return 2*afterNamed + 1, true
	case isFreeText || meaningOf(property) != unknownMeaning:
		return 0, false
	case isChangeable(property):
		return 2*afterNamed + 2, g.Count >= minEvents
	case isText:
		return 2 * afterNamed, g.Count >= 2
	}
	return 3 * afterNamed, g.Count >= minNumberedNodes
}

// isChangeable reports whether a property is named like one that users edit.
func isChangeable(property string) bool {
	return slices.Contains([]string{"name", "email", "login", "username", "slug"}, lastWordOf(property))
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
	err := db.EachValues(ctx, g.population, []string{property}, func(values []any) error {
		key := definition.Key(format.Properties{{Key: property, Value: values[0]}})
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
