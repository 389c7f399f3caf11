package runs

import (
	"maps"
	"slices"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/internal/words"
)

// A Breakdown counts nodes by label, and relationships by type. A node with several labels counts under one.
type Breakdown struct {
	EntityCounts
	Labels map[string]int64 `json:"labels,omitempty"`
	Types  map[string]int64 `json:"types,omitempty"`
}

// Count adds to the total, and to the count of a label or type.
func (b *Breakdown) Count(key format.IndexKey, more int64) {
	if key.Kind == format.KindRelationship {
		b.Relationships += more
		b.Types = added(b.Types, key.Name, more)
	} else {
		b.Nodes += more
		b.Labels = added(b.Labels, key.Name, more)
	}
}

// Of returns the count of a label or type.
func (b *Breakdown) Of(key format.IndexKey) int64 {
	if key.Kind == format.KindRelationship {
		return b.Types[key.Name]
	}
	return b.Labels[key.Name]
}

// each passes visit the count of every label and type.
func (b *Breakdown) each(visit func(format.IndexKey, int64)) {
	for label, count := range b.Labels {
		visit(format.IndexKey{Kind: format.KindNode, Name: label}, count)
	}
	for name, count := range b.Types {
		visit(format.IndexKey{Kind: format.KindRelationship, Name: name}, count)
	}
}

// ContextCounts say what the context holds, whether a run had to write it or found it unchanged.
type ContextCounts struct {
	Breakdown
	// NotArchivable counts what belongs to the context besides, and cannot be stored exactly.
	NotArchivable int64 `json:"not_archivable,omitempty"`
}

func (c *ContextCounts) add(more ContextCounts) {
	more.each(c.Count)
	c.NotArchivable += more.NotArchivable
}

// KeptCounts say why due entities stay in the source.
type KeptCounts struct {
	KeptReasons map[Reason]int64 `json:"kept_reasons"` // nodes and relationships together
	// KeptFor has the same by label and type. The reports of format 1 lack it.
	KeptFor map[Reason]*Breakdown `json:"kept_for,omitempty"`
}

// CountReason counts entities of a label or type that are kept for a reason.
func (k *KeptCounts) CountReason(reason Reason, key format.IndexKey, more int64) {
	k.KeptReasons = added(k.KeptReasons, reason, more)
	k.breakdownFor(reason).Count(key, more)
}

// Reasons lists the reasons in the order in which to explain them. KeptWithEnds comes last, as it follows from others.
func (k KeptCounts) Reasons() []Reason {
	reasons := slices.Sorted(maps.Keys(k.KeptReasons))
	if i := slices.Index(reasons, KeptWithEnds); i >= 0 {
		return append(slices.Delete(reasons, i, i+1), KeptWithEnds)
	}
	return reasons
}

// Describe gives the count of a reason in words, with nodes and relationships apart if the report has them so.
func (k KeptCounts) Describe(reason Reason) string {
	if breakdown := k.KeptFor[reason]; breakdown != nil && breakdown.Total() == k.KeptReasons[reason] {
		return breakdown.Brief()
	}
	return words.Counted(k.KeptReasons[reason], "entity")
}

func (k *KeptCounts) breakdownFor(reason Reason) *Breakdown {
	if k.KeptFor == nil {
		k.KeptFor = map[Reason]*Breakdown{}
	}
	if k.KeptFor[reason] == nil {
		k.KeptFor[reason] = &Breakdown{}
	}
	return k.KeptFor[reason]
}

func (k *KeptCounts) addKept(more KeptCounts) {
	for reason, count := range more.KeptReasons {
		k.KeptReasons = added(k.KeptReasons, reason, count)
	}
	for reason, breakdown := range more.KeptFor {
		breakdown.each(k.breakdownFor(reason).Count)
	}
}
