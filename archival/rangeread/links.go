package rangeread

import (
	"context"
	"slices"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/elastic"
	"github.com/coldgraph/coldgraph/archival/format"
)

const endsBatch = 20_000

// A search finds some of a range's relationships, and others besides. Searches may overlap.
type search struct {
	filter elastic.Filter
	field  elastic.Field // by which to divide it
}

// A version orders a relationship's documents as their stamps do, in a third of the memory.
type version struct {
	run      format.RunID
	revision int64
	digest   format.Digest
}

func (v version) newerThan(stamp format.Header) bool {
	return format.Header{Run: v.run, Revision: v.revision, Digest: v.digest}.Compare(stamp) > 0
}

// readLinks passes the relationships and their far ends, once all selected nodes have a seat.
func (r *reader) readLinks(ctx context.Context) error {
	newest := map[format.Entity]version{}
	var parts []elastic.Part
	for _, search := range r.searches() {
		err := r.readRevised(ctx, format.KindRelationship, search.filter, func(stamp format.Header) {
			if !newest[stamp.Entity].newerThan(stamp) {
				newest[stamp.Entity] = version{stamp.Run, stamp.Revision, stamp.Digest}
			}
		})
		if err != nil {
			return err
		}
		windows, err := r.windows(ctx, format.KindRelationship, search.filter, search.field)
		if err != nil {
			return err
		}
		parts = append(parts, windows...)
	}
	r.meter.Begin(r.verb+" relationships", 0, total(parts))
	err := scroll(ctx, r.workers, parts, r.archive.Read, func(ctx context.Context, hits []elastic.Hit) error {
		links := make([]Relationship, 0, len(hits))
		for _, hit := range hits {
			document, err := hit.Document()
			switch {
			case document.Kind != 0 && newest[document.Entity].newerThan(document.Header):
			case err != nil:
				return damaged(err)
			default:
				links = append(links, Relationship{Version: archival.Version{Index: hit.Index, Document: document}})
			}
		}
		r.meter.Advance(int64(len(hits)), 0)
		ready, full := r.sortOut(links)
		if err := r.passLinks(ctx, ready); err != nil {
			return err
		}
		return r.resolve(ctx, full)
	})
	if err != nil {
		return err
	}
	return r.resolve(ctx, r.held.links)
}

func (r *reader) searches() []search {
	if r.All && len(r.Labels) == 0 {
		return []search{{r.ofTypes(), elastic.EndTimes}}
	}
	var searches []search
	byEnds := func(origins []int64, filter elastic.Filter) {
		slices.Sort(origins)
		for batch := range slices.Chunk(origins, endsBatch) {
			searches = append(searches, search{elastic.And(r.ofTypes(), elastic.Terms(elastic.Ends, batch...), filter), elastic.EndTimes})
		}
	}
	// Labels may select a sliver of the range, whose relationships are not worth a reading of all the others.
	if attached := r.during(elastic.EndTimes); len(r.Labels) > 0 {
		origins := make([]int64, 0, len(r.seats))
		for entity := range r.seats {
			origins = append(origins, entity.ID)
		}
		byEnds(origins, attached)
		searches = append(searches, search{r.timedLinks(), elastic.Time})
	} else {
		searches = append(searches, search{elastic.And(r.ofTypes(), attached), elastic.EndTimes},
			search{elastic.And(r.timedLinks(), elastic.Not(attached)), elastic.Time})
	}
	if !r.All {
		byEnds(r.moved, elastic.Not(r.during(elastic.EndTimes)))
	}
	return searches
}

// sortOut drops the links that the range does not hold or has passed already, and returns those whose ends the sink
// has. It holds back the others, and returns them once they are a full batch. It reuses links.
func (r *reader) sortOut(links []Relationship) (ready, full []Relationship) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	ready = links[:0]
	for _, link := range links {
		start, end := r.seats[link.Start.Entity], r.seats[link.End.Entity]
		if start.role() != Selected && end.role() != Selected && !r.inOwnRight(&link) {
			continue
		}
		switch {
		case !r.passed.add(link.Entity):
		case r.leavesOut(&link, start, end):
			r.counts.RelationshipsLeftOut++
		case start&end&sunk != 0:
			link.StartID, link.EndID = start.id(), end.id()
			ready = append(ready, link)
		default:
			r.held.add(link)
		}
	}
	return ready, r.held.takeIfFull()
}

func (q Query) inOwnRight(link *Relationship) bool {
	return q.takesTimedLinks() && q.covers(link.Time) && (len(q.Labels) == 0 || !link.Time.IsZero())
}

// leavesOut spares a relationship that is in the range by its own time, wherever its ends are.
func (q Query) leavesOut(link *Relationship, start, end seat) bool {
	return (start.role() == OutOfRange || end.role() == OutOfRange) && !q.Neighbors && !q.inOwnRight(link)
}

func (r *reader) passLinks(ctx context.Context, links []Relationship) error {
	if len(links) == 0 {
		return nil
	}
	r.mutex.Lock()
	r.counts.Relationships += int64(len(links))
	r.mutex.Unlock()
	r.meter.Advance(0, int64(len(links)))
	return r.sink.Relationships(ctx, links)
}
