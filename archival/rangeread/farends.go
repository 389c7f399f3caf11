package rangeread

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/coldgraph/coldgraph/archival/format"
)

const heldBytes = 8 << 20

// heldLinks wait for their far ends, so that one search finds those of many pages.
type heldLinks struct {
	links []Relationship
	bytes int
}

func (h *heldLinks) add(link Relationship) {
	link.Content = format.Content(strings.Clone(string(link.Content)))
	h.links, h.bytes = append(h.links, link), h.bytes+len(link.Content)
}

func (h *heldLinks) takeIfFull() (links []Relationship) {
	if len(h.links) >= lookUpBatch/2 || h.bytes >= heldBytes {
		links, *h = h.links, heldLinks{}
	}
	return links
}

// resolve passes the far ends that held links need, and then those links.
func (r *reader) resolve(ctx context.Context, links []Relationship) error {
	if len(links) == 0 {
		return nil
	}
	links, err := r.passFarEnds(ctx, links)
	if err != nil {
		return err
	}
	return r.passLinks(ctx, links)
}

// passFarEnds returns the links that are not left out, with the ids of their ends.
func (r *reader) passFarEnds(ctx context.Context, links []Relationship) ([]Relationship, error) {
	r.resolving.Lock()
	defer r.resolving.Unlock()
	choices, err := r.chooseFarEnds(ctx, links)
	if err != nil {
		return nil, err
	}
	links, needed := r.keepLinks(links, choices)
	if err := r.fetch(ctx, needed); err != nil {
		return nil, err
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for i := range links {
		link := &links[i]
		r.seats[link.Start.Entity] |= sunk
		r.seats[link.End.Entity] |= sunk
		link.StartID, link.EndID = r.seats[link.Start.Entity].id(), r.seats[link.End.Entity].id()
	}
	return links, nil
}

// chooseFarEnds finds a version for each end that has no id yet.
func (r *reader) chooseFarEnds(ctx context.Context, links []Relationship) (map[format.Entity]choice, error) {
	namedBy := map[format.Entity]format.Entity{}
	r.mutex.Lock()
	for i := range links {
		for _, end := range links[i].ends() {
			if r.seats[end]&numbered == 0 {
				namedBy[end] = links[i].Entity
			}
		}
	}
	r.mutex.Unlock()
	ends := slices.Collect(maps.Keys(namedBy))
	choices, err := r.choose(ctx, ends)
	if err == nil && len(choices) < len(ends) {
		// While a copy runs, a relationship can become searchable before its ends do.
		if err = r.archive.Refresh(ctx); err == nil {
			choices, err = r.choose(ctx, ends)
		}
	}
	if err != nil {
		return nil, err
	}
	for end, link := range namedBy {
		if _, found := choices[end]; !found {
			return nil, damaged(fmt.Errorf("the node %s, an end of the relationship %s, is missing", end, link))
		}
	}
	return choices, nil
}

// keepLinks counts the links that are left out, and returns the others with the choices that they need.
func (r *reader) keepLinks(links []Relationship, choices map[format.Entity]choice) ([]Relationship, map[format.Entity]choice) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for entity, chosen := range choices {
		chosen.role = max(chosen.role, Neighbour) // it is due, but has another label or was copied a moment ago
		choices[entity], r.seats[entity] = chosen, seat(chosen.role)
	}
	kept, needed := links[:0], map[format.Entity]choice{}
	for _, link := range links {
		if r.leavesOut(&link, r.seats[link.Start.Entity], r.seats[link.End.Entity]) {
			r.counts.RelationshipsLeftOut++
			continue
		}
		kept = append(kept, link)
		for _, end := range link.ends() {
			if chosen, unnumbered := choices[end]; unnumbered {
				needed[end] = chosen
			}
		}
	}
	return kept, needed
}

func (l *Relationship) ends() [2]format.Entity { return [2]format.Entity{l.Start.Entity, l.End.Entity} }
