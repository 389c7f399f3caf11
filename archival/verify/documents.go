package verify

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/coldgraph/coldgraph/archival/elastic"
	"github.com/coldgraph/coldgraph/archival/format"
)

// checkDocuments proves the documents of a kind, nodes before relationships, and returns how many the archive holds.
func (v *verifier) checkDocuments(ctx context.Context, kind format.Kind) (int64, error) {
	parts, total, err := pieces(ctx, v.archive, kind, elastic.And(), v.share)
	if err != nil {
		return 0, err
	}
	expected := int64(float64(total) * v.share)
	v.meter.Begin("checking "+kind.String()+"s", 0, expected)
	if v.versions = slices.Grow(v.versions, int(expected)); kind != format.KindRelationship {
		v.nodes = slices.Grow(v.nodes, int(expected))
	}
	err = inParallel(ctx, parts, func(ctx context.Context, part elastic.Part) error {
		var learnt tally
		err := elastic.Retry(ctx, func() error {
			learnt = tally{byRun: map[format.RunID]int64{}}
			return v.archive.Read(ctx, part, func(hits []elastic.Hit) error { return v.checkPage(ctx, kind, hits, &learnt) })
		})
		v.mutex.Lock()
		defer v.mutex.Unlock()
		v.findings.merge(learnt.findings)
		for run, count := range learnt.byRun {
			v.byRun[run] += count
		}
		v.checked, v.versions = v.checked+learnt.checked, append(v.versions, learnt.versions...)
		if kind != format.KindRelationship { // the other workers read it by then
			v.nodes = append(v.nodes, learnt.nodes...)
		}
		return err
	})
	if kind == format.KindRelationship {
		slices.Sort(v.versions)
	} else {
		slices.Sort(v.nodes)
	}
	return total, err
}

func (v *verifier) checkPage(ctx context.Context, kind format.Kind, hits []elastic.Hit, learnt *tally) error {
	var damaged, doubtful []stored
	for _, hit := range hits {
		document, err := hit.Document()
		if document.Kind != 0 {
			learnt.versions = append(learnt.versions, document.Ref().Hash(kind))
		}
		if document.Kind != 0 && kind != format.KindRelationship {
			learnt.nodes = append(learnt.nodes, nodeHash(document.Entity))
		}
		if err != nil {
			damaged = append(damaged, stored{hit, document})
			continue
		}
		learnt.byRun[document.Run]++
		if kind == format.KindRelationship && v.drawn() && (!v.nodes.has(nodeHash(document.Start.Entity)) || !v.nodes.has(nodeHash(document.End.Entity))) {
			doubtful = append(doubtful, stored{hit, document})
		}
	}
	learnt.checked += int64(len(hits))
	v.meter.Advance(int64(len(hits)), int64(len(hits)))
	if err := v.judgeDamaged(ctx, kind, damaged, &learnt.findings); err != nil {
		return err
	}
	return v.checkEnds(ctx, doubtful, &learnt.findings)
}

// drawn picks the sample's share of whatever it is asked about. Looking for what a sampled document or receipt names
// takes a second draw: that costs more than reading it, and the runs' counts show any missing document anyway.
func (v *verifier) drawn() bool { return rand.Float64() < v.share }

// A stored document is one with the place where it lies.
type stored struct {
	hit elastic.Hit
	format.Document
}

func (s stored) times() []time.Time { return []time.Time{s.Time, s.Start.Time, s.End.Time} }

func (s stored) name() string { return fmt.Sprintf("%s/_doc/%.100s", s.hit.Index, s.hit.ID) }

// checkEnds asks the archive for the ends that the reading has not met.
func (v *verifier) checkEnds(ctx context.Context, links []stored, found *findings) error {
	absent := map[format.Entity]bool{}
	for _, link := range links {
		for _, end := range [...]format.Entity{link.Start.Entity, link.End.Entity} {
			if !v.nodes.has(nodeHash(end)) {
				absent[end] = true
			}
		}
	}
	err := v.lookUpTwice(ctx, func() (settled bool, err error) {
		versions, err := v.archive.HeadersOf(ctx, format.KindDueNode, slices.Collect(maps.Keys(absent)))
		maps.DeleteFunc(absent, func(end format.Entity, _ bool) bool { return len(versions[end]) > 0 })
		return len(absent) == 0, err
	})
	if err != nil {
		return err
	}
	links = slices.DeleteFunc(links, func(link stored) bool { return !absent[link.Start.Entity] && !absent[link.End.Entity] })
	versions, err := v.archive.HeadersOf(ctx, format.KindRelationship, entitiesOf(links))
	for _, link := range links {
		// A later version may have followed its end to another entity.
		if !slices.ContainsFunc(versions[link.Entity], func(s format.Header) bool { return s.Compare(link.Header) > 0 }) {
			found.of(MissingEnd).add(link.hit.Index, link.Run, link.name(), link.times()...)
		}
	}
	return err
}

// lookUpTwice refreshes and tries again: while a run writes, a document can become visible before what it names.
func (v *verifier) lookUpTwice(ctx context.Context, lookUp func() (settled bool, err error)) error {
	if settled, err := lookUp(); settled || err != nil {
		return err
	}
	if err := v.archive.Refresh(ctx); err != nil {
		return err
	}
	_, err := lookUp()
	return err
}

func entitiesOf(documents []stored) []format.Entity {
	entities := make([]format.Entity, len(documents))
	for i, document := range documents {
		entities[i] = document.Entity
	}
	return entities
}
