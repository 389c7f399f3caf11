package importer

import (
	"context"
	"fmt"
	"slices"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/runs"
)

// A candidate is a node or a relationship that may need a document.
type candidate struct {
	*format.Draft // its Entity is set once the archive holds it
	shelf         format.IndexKey
	properties    format.Properties
	origin        string
	// aliases are the search keys under which a run may have copied it from the source, and twins what the run wrote.
	aliases []format.Hash
	twins   []format.Header
}

// holdings is what the archive has that may be one of some candidates.
type holdings struct {
	byPlace  map[format.SourceID][]format.Header
	byKey    map[format.Hash][]format.Entity
	versions map[format.Entity][]format.Header
}

func (h holdings) newest(entity format.Entity) format.Header {
	return slices.MaxFunc(h.versions[entity], format.Header.Compare)
}

// lookUp returns every version of what was imported to these places, and what has one of the keys.
func (im *importer) lookUp(ctx context.Context, kind format.Kind, places []format.SourceID, keys []format.Hash) (holdings, error) {
	var ids []int64
	for _, place := range places {
		ids = append(ids, place.ID)
	}
	stamps, err := im.Archive.HeadersByIDOrKey(ctx, kind, ids, keys)
	h := holdings{map[format.SourceID][]format.Header{}, map[format.Hash][]format.Entity{}, map[format.Entity][]format.Header{}}
	for _, stamp := range stamps {
		h.byPlace[stamp.Source], h.versions[stamp.Entity] = append(h.byPlace[stamp.Source], stamp), append(h.versions[stamp.Entity], stamp)
		if key := stamp.SearchKey(); !slices.Contains(h.byKey[key], stamp.Entity) {
			h.byKey[key] = append(h.byKey[key], stamp.Entity)
		}
	}
	return h, err
}

// A twinFinder picks, for candidates that were never imported, the twin that is the same entity, if any is.
type twinFinder func(context.Context, []*candidate) (map[*candidate]format.Header, error)

// write stores the candidates that the archive lacks. Those with one place are its versions, and take turns.
func (im *importer) write(ctx context.Context, candidates []*candidate, findTwins twinFinder, learnt *stretch) error {
	for len(candidates) > 0 {
		var turn, later []*candidate
		taken := map[format.SourceID]bool{}
		for _, c := range candidates {
			if taken[c.Source] {
				later = append(later, c)
			} else {
				turn, taken[c.Source] = append(turn, c), true
			}
		}
		fresh, err := im.sift(ctx, turn, findTwins, learnt)
		if err != nil {
			return err
		}
		if err := im.create(ctx, fresh, learnt); err != nil {
			return err
		}
		candidates = later
	}
	return nil
}

// sift returns the candidates that need a document. Whatever an import writes becomes an entity's newest version, so
// it writes nothing over what a run has copied from the source, or over a later time.
func (im *importer) sift(ctx context.Context, candidates []*candidate, findTwins twinFinder, learnt *stretch) (fresh []*candidate, err error) {
	var places []format.SourceID
	var keys []format.Hash
	for _, c := range candidates {
		if places = append(places, c.Source); im.hasLiveRuns {
			keys = append(keys, c.aliases...)
		}
	}
	held, err := im.lookUp(ctx, candidates[0].Kind, places, keys)
	if err != nil {
		return nil, err
	}
	var unseen []*candidate
	for _, c := range candidates {
		imported := held.byPlace[c.Source]
		if len(imported) == 0 {
			c.twins, unseen = held.liveUnder(c.aliases), append(unseen, c)
			continue
		}
		switch newest := held.newest(imported[0].Entity); {
		case slices.ContainsFunc(imported, func(s format.Header) bool {
			return s.Digest == c.Digest && (s.Kind == c.Kind || c.Kind == format.KindContextNode)
		}):
			c.Header = newest
		case newest.Source.Store != format.ImportedStore || (newest.Kind == format.KindDueNode && newest.Time.After(c.Time)):
			c.Header, learnt.outdated = newest, learnt.outdated+1
		default:
			fresh = append(fresh, c)
		}
	}
	twins, err := findTwins(ctx, unseen)
	for _, c := range unseen {
		if twin, has := twins[c]; !has {
			fresh = append(fresh, c)
		} else if c.Header = twin; c.shelf.Kind != format.KindContextNode {
			learnt.outdated++
		}
	}
	return fresh, err
}

// liveUnder returns the newest versions of the entities with one of these keys that were first seen in the source.
func (h holdings) liveUnder(keys []format.Hash) (live []format.Header) {
	for _, key := range keys {
		for _, entity := range h.byKey[key] {
			if entity.Store != format.ImportedStore {
				live = append(live, h.newest(entity))
			}
		}
	}
	return format.Occupants(live)
}

// create also makes what it wrote visible, since the next chunk may hold another version.
func (im *importer) create(ctx context.Context, candidates []*candidate, learnt *stretch) error {
	if len(candidates) == 0 {
		return nil
	}
	batch := &runs.Batch{}
	for _, c := range candidates {
		batch.Add(c.Draft, c.shelf.Name, c.properties)
	}
	if err := im.writer.Write(ctx, batch); err != nil {
		return err
	}
	for i, c := range candidates {
		if cause := batch.Items[i].Rejected; cause != nil {
			c.Entity = format.Entity{}
			learnt.refuse(c.shelf, c.origin, cause)
		}
	}
	return im.Archive.Refresh(ctx)
}

// refuse counts what cannot be stored. For a far end it is the relationships that count.
func (s *stretch) refuse(shelf format.IndexKey, origin string, cause error) {
	if shelf.Kind == format.KindContextNode {
		s.problems = withProblems(s.problems, fmt.Sprintf("%s: %v", origin, cause))
	} else {
		s.leaveOut(shelf, runs.Counts{NotArchivable: 1}, origin, cause)
	}
}
