package rangeread

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/elastic"
	"github.com/coldgraph/coldgraph/archival/format"
)

// lookUpBatch is how many entities one search asks for. It leaves room in one answer for their versions.
const lookUpBatch = 8000

// readNodes passes the selected nodes. Most have one version in the range and are streamed; the rest are looked up.
func (r *reader) readNodes(ctx context.Context) error {
	revised := map[format.Entity]struct{}{}
	err := r.readRevised(ctx, format.KindDueNode, r.during(elastic.Time), func(stamp format.Header) { revised[stamp.Entity] = struct{}{} })
	if err != nil {
		return err
	}
	parts, err := r.windows(ctx, format.KindDueNode, elastic.And(r.dueInRange(), r.withLabels(), firstVersions()), elastic.Time)
	if err != nil {
		return err
	}
	r.meter.Begin(r.verb+" nodes", 0, total(parts)+int64(len(revised)))
	err = scroll(ctx, r.workers, parts, r.archive.Read, func(ctx context.Context, hits []elastic.Hit) error {
		nodes := make([]Node, 0, len(hits))
		for _, hit := range hits {
			document, err := hit.Document()
			switch _, later := revised[document.Entity]; {
			case later && document.Kind != 0:
			case err != nil:
				return damaged(err)
			case r.covers(document.Time):
				nodes = append(nodes, Node{Role: Selected, Version: archival.Version{Index: hit.Index, Document: document}})
			}
		}
		r.meter.Advance(int64(len(hits)), 0)
		return r.passNodes(ctx, nodes)
	})
	if err != nil {
		return err
	}
	entities := slices.SortedFunc(maps.Keys(revised), func(a, b format.Entity) int { return int(a.ID - b.ID) })
	for batch := range slices.Chunk(entities, lookUpBatch/2) {
		choices, err := r.choose(ctx, batch)
		if err != nil {
			return err
		}
		maps.DeleteFunc(choices, func(_ format.Entity, c choice) bool { return c.role != Selected })
		if err := r.fetch(ctx, choices); err != nil {
			return err
		}
		r.meter.Advance(int64(len(batch)), 0)
	}
	return nil
}

// A choice is the version of a node that the range shows.
type choice struct {
	format.Header
	role Role
}

// choose takes each entity's newest version inside the range, or else its newest. An entity without any is left out.
func (r *reader) choose(ctx context.Context, entities []format.Entity) (map[format.Entity]choice, error) {
	origins, versions := make([]int64, len(entities)), make(map[format.Entity][]format.Header, len(entities))
	for i, entity := range entities {
		origins[i], versions[entity] = entity.ID, nil
	}
	for batch := range slices.Chunk(origins, lookUpBatch) {
		stamps, err := r.archive.Headers(ctx, format.KindDueNode, elastic.VersionsOf(batch...))
		if err != nil {
			return nil, err
		}
		for _, stamp := range stamps {
			if known, asked := versions[stamp.Entity]; asked {
				versions[stamp.Entity] = append(known, stamp)
			}
		}
	}
	choices := make(map[format.Entity]choice, len(entities))
	for entity, stamps := range versions {
		if len(stamps) > 0 {
			choices[entity] = r.chooseAmong(stamps)
		}
	}
	return choices, nil
}

func (q Query) chooseAmong(versions []format.Header) choice {
	newest := slices.MaxFunc(versions, format.Header.Compare)
	inside := slices.DeleteFunc(versions, func(s format.Header) bool { return !q.covers(s.Time) })
	switch {
	case slices.ContainsFunc(inside, func(s format.Header) bool { return s.Kind == format.KindDueNode }):
		return choice{slices.MaxFunc(inside, format.Header.Compare), Selected}
	case len(inside) > 0:
		return choice{slices.MaxFunc(inside, format.Header.Compare), Neighbour}
	case newest.Time.IsZero():
		return choice{newest, Neighbour}
	}
	return choice{newest, OutOfRange}
}

// fetch passes the chosen versions, but for selected ones that lack the query's labels. It empties choices.
func (r *reader) fetch(ctx context.Context, choices map[format.Entity]choice) error {
	if len(choices) == 0 {
		return nil
	}
	var ids []int64
	runs := map[int64]bool{}
	for _, chosen := range choices {
		ids, runs[int64(chosen.Run)] = append(ids, chosen.Source.ID), true
	}
	parts, err := r.archive.Parts(ctx, format.KindDueNode, elastic.And(elastic.Terms(elastic.ID, ids...), elastic.Terms(elastic.Run, slices.Collect(maps.Keys(runs))...)))
	if err != nil {
		return err
	}
	err = scroll(ctx, r.workers, parts, r.archive.Read, func(ctx context.Context, hits []elastic.Hit) error {
		nodes := make([]Node, 0, len(hits))
		for _, hit := range hits {
			document, err := hit.Document()
			role := r.take(choices, document.Header)
			if role != 0 && err != nil {
				return damaged(err)
			}
			if role != 0 && (role != Selected || r.hasLabel(document.Content)) {
				nodes = append(nodes, Node{Role: role, Version: archival.Version{Index: hit.Index, Document: document}})
			}
		}
		return r.passNodes(ctx, nodes)
	})
	if err != nil {
		return err
	}
	for entity := range choices {
		return damaged(fmt.Errorf("a version of the node %s is not where its stamp says", entity))
	}
	return nil
}

// take strikes a version off the choices, and returns its role; zero if it was not chosen.
func (r *reader) take(choices map[format.Entity]choice, version format.Header) Role {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	chosen, found := choices[version.Entity]
	if !found || chosen.Compare(version) != 0 {
		return 0
	}
	delete(choices, version.Entity)
	return chosen.role
}

func (q Query) hasLabel(content format.Content) bool {
	if len(q.Labels) == 0 {
		return true
	}
	node, _ := content.Node() // the labels are read first, and the sink reports what is wrong with the rest
	return slices.ContainsFunc(node.Labels, func(label string) bool { return slices.Contains(q.Labels, label) })
}
