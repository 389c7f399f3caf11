package identity

import (
	"context"

	"github.com/coldgraph/coldgraph/archival/format"
)

// A Verdict says what a live entity is to an archived one.
type Verdict int

// The verdicts.
const (
	Stranger  Verdict = iota // another entity
	Doubtful                 // a stranger or a much edited node, with a label in common and no key that differs
	Likely                   // a Doubtful one of which no more properties have changed than have stayed
	Edited                   // the same entity, with other content
	Unchanged                // the same entity, with the same content
)

// IsSame reports whether the two are one entity. A doubt makes them two, so that nothing is merged on a guess.
func (v Verdict) IsSame() bool { return v == Edited || v == Unchanged }

// An Archived is the newest version of an entity. Its content may be missing, if it is damaged or NeedsContent says
// that it does not matter.
type Archived struct {
	*format.Document
	Purged bool
}

// MayBeIn reports whether a store may still have the entity under its id.
func (a Archived) MayBeIn(store format.Store) bool {
	return !a.IsZero() && !a.Purged && !a.Ending.IsGone() && a.Source.Store == store
}

func (a Archived) canHold(id format.SourceID) bool {
	return a.MayBeIn(id.Store) && a.Source.ID == id.ID
}

// A Judge compares archived entities with the source. It is safe for concurrent use.
type Judge struct {
	keys        format.Keys
	constraints format.Keys
	census      *census
}

// NewJudge takes all keys, and those of them that the source enforces.
func NewJudge(source Source, keys, constraints format.Keys) *Judge {
	return &Judge{keys: keys, constraints: constraints, census: &census{source: source}}
}

// Keys returns all keys, by precedence.
func (j *Judge) Keys() format.Keys { return j.keys }

// NeedsContent reports whether Compare looks at more than the archived version's header.
func NeedsContent(archived format.Header, live *format.Draft) bool {
	return archived.Digest != live.Digest
}

// Compare says what a live node or relationship is to an archived one.
func (j *Judge) Compare(ctx context.Context, archived Archived, live *format.Draft) (Verdict, error) {
	switch {
	case !archived.canHold(live.Source):
		return Stranger, nil
	case archived.Digest == live.Digest:
		return Unchanged, nil
	case live.Source.Store == format.ImportedStore: // Its id is made of what identifies it, and is never used again.
		return Edited, nil
	case archived.Content == "":
		return compareWithDamaged(archived.Header, live), nil
	case live.Kind == format.KindRelationship:
		return compareRelationship(archived.Document, live), nil
	}
	return j.compareNode(ctx, archived.Document, live)
}

// compareWithDamaged has only the key in the header to go by.
func compareWithDamaged(archived format.Header, live *format.Draft) Verdict {
	if !archived.Key.IsZero() && archived.Key == live.Key {
		return Edited
	}
	return Stranger
}
