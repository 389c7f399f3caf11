package identity

import (
	"bytes"
	"context"
	"slices"

	"github.com/coldgraph/coldgraph/archival/format"
)

// tinyLabel is the size below which the values of a property can easily all differ by chance.
const tinyLabel = 10

// A nodePair is an archived node and a live one under its id, whose contents differ.
type nodePair struct {
	*Judge
	archived  *format.Document
	live      *format.Draft
	was, now  format.Node
	labels    []string // those in common; "" alone if neither has any
	unchanged []int    // the positions in was of the properties that stayed
	changed   int      // with those that were added or removed
}

func (j *Judge) compareNode(ctx context.Context, archived *format.Document, live *format.Draft) (Verdict, error) {
	pair, err := j.pairOf(archived, live)
	if err != nil || len(pair.labels) == 0 {
		return Stranger, err
	}
	// Where the settings have left properties out, the others are all the content that there is to compare.
	if pair.changed == 0 && (archived.Partial || live.Partial) {
		return Edited, nil
	}

	same, err := pair.anyTrueKey(ctx, pair.labels, pair.agreesIn)
	if err == nil && !same {
		same, err = pair.keepsDistinctiveProperties(ctx)
	}
	switch {
	case err != nil:
		return Doubtful, err
	case same:
		return Edited, nil
	case slices.ContainsFunc(j.keys, pair.differsIn):
		return Stranger, nil
	case pair.changed > len(pair.unchanged):
		return Doubtful, nil
	}

	alone, err := pair.isAloneWithItsTime(ctx)
	if alone {
		return Edited, err
	}
	return Likely, err
}

// isAloneWithItsTime reports whether the node has kept its time, and no other has its labels. No property is
// distinctive there, yet a purge that has taken all the others must not make the last one's edit a new node.
func (p *nodePair) isAloneWithItsTime(ctx context.Context) (bool, error) {
	if p.live.Time.IsZero() || !p.archived.HasTimeOf(p.live.Header) {
		return false, nil
	}
	for _, label := range p.labels {
		if size, err := p.census.size(ctx, label); err != nil || size > 1 {
			return false, err
		}
	}
	return true, nil
}

// differsIn reports whether both nodes have a key, with different values.
func (p *nodePair) differsIn(key *format.KeyDefinition) bool {
	was, now := key.Key(p.was.Properties), key.Key(p.now.Properties)
	return key.Covers(p.labels) && !was.IsZero() && !now.IsZero() && was != now
}

// agreesIn reports whether both nodes have a key, with the same value.
func (p *nodePair) agreesIn(key *format.KeyDefinition) bool {
	was := key.Key(p.was.Properties)
	return key.Covers(p.labels) && !was.IsZero() && was == key.Key(p.now.Properties)
}

func (j *Judge) pairOf(archived *format.Document, live *format.Draft) (pair *nodePair, err error) {
	pair = &nodePair{Judge: j, archived: archived, live: live}
	if pair.was, err = archived.Content.Node(); err != nil {
		return nil, err
	}
	if pair.now, err = live.Content.Node(); err != nil {
		return nil, err
	}
	pair.labels = CommonLabels(pair.was.Labels, pair.now.Labels)

	for position, property := range pair.was.Properties {
		now := pair.now.Properties.Get(property.Key)
		switch {
		case now == nil && live.Partial:
		case equalValues(property.Value, now):
			pair.unchanged = append(pair.unchanged, position)
		default:
			pair.changed++
		}
	}
	for _, property := range pair.now.Properties {
		if !archived.Partial && pair.was.Properties.Get(property.Key) == nil {
			pair.changed++
		}
	}
	return pair, nil
}

// CommonLabels lists the labels that two nodes share. Two without any share the label "".
func CommonLabels(a, b []string) []string {
	if len(a)+len(b) == 0 {
		return []string{""}
	}
	return slices.DeleteFunc(slices.Clone(a), func(label string) bool { return !slices.Contains(b, label) })
}

func equalValues(a, b any) bool {
	encodedA, _ := format.AppendValue(nil, a)
	encodedB, _ := format.AppendValue(nil, b)
	return bytes.Equal(encodedA, encodedB)
}

// HasTrueKey reports whether an archived node has a key that is really unique in the source.
func (j *Judge) HasTrueKey(ctx context.Context, node *format.Document) (bool, error) {
	pair, err := j.pairOf(node, &format.Draft{Document: *node})
	if err != nil {
		return false, err
	}
	return pair.anyTrueKey(ctx, pair.labels, pair.agreesIn)
}

// keepsDistinctiveProperties reports whether the properties that stayed tell the node from all others.
func (p *nodePair) keepsDistinctiveProperties(ctx context.Context) (bool, error) {
	if p.changed > len(p.unchanged) {
		return false, nil
	}
	needed, err := p.distinctivePropertiesNeeded(ctx)
	if err != nil {
		return false, err
	}
	for _, position := range p.unchanged {
		if p.archived.Indistinct.Has(position) {
			continue
		}
		property := []string{p.was.Properties[position].Key}
		distinctive, err := p.census.inAnyLabel(ctx, p.labels, property, spread.isDistinctive)
		if err != nil {
			return false, err
		}
		if distinctive {
			needed--
		}
		if needed == 0 {
			return true, nil
		}
	}
	return false, nil
}

// distinctivePropertiesNeeded is two if the time has changed. It is two as well for a timeless node of a tiny label
// whose key has changed, so that a key settles what chance would decide there.
func (p *nodePair) distinctivePropertiesNeeded(ctx context.Context) (int, error) {
	if !p.archived.Time.IsZero() && !p.live.Time.IsZero() {
		if p.archived.HasTimeOf(p.live.Header) {
			return 1, nil
		}
		return 2, nil
	}

	for _, label := range p.labels {
		size, err := p.census.size(ctx, label)
		if err != nil || size >= tinyLabel {
			return 1, err
		}
	}
	keyChanged, err := p.anyTrueKey(ctx, p.labels, p.differsIn)
	if keyChanged {
		return 2, err
	}
	return 1, err
}

// Indistinct picks the properties that do not tell a node from the others of any of its labels. It is stored with each
// version, since a property may come to look distinctive later, when most nodes of its label have been purged.
func (j *Judge) Indistinct(ctx context.Context, node *format.Draft) (format.PropertyMask, error) {
	if node.Source.Store == format.ImportedStore {
		return 0, nil
	}
	mask := ^format.PropertyMask(0)
	for _, label := range CommonLabels(node.Labels, node.Labels) {
		sample, err := j.census.sample(ctx, label)
		if err != nil {
			return 0, err
		}
		var ofLabel format.PropertyMask
		for position, key := range node.PropertyKeys {
			if sample.rulesOut(key) {
				ofLabel = ofLabel.With(position)
			}
		}
		mask &= ofLabel
	}
	return mask, nil
}
