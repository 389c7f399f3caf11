package importer

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/runs"
)

// knownEnds says what nodes are in the archive, by the place that their names give them.
type knownEnds map[format.SourceID]format.End

func (k knownEnds) of(link *oldLink) (start, end format.End, known bool) {
	start, hasStart := k[link.ends[0].place()]
	end, hasEnd := k[link.ends[1].place()]
	return start, end, hasStart && hasEnd
}

func namesOf(links []*oldLink) map[format.SourceID]nodeName {
	names := map[format.SourceID]nodeName{}
	for _, link := range links {
		for _, name := range link.ends {
			names[name.place()] = name
		}
	}
	return names
}

// putLinks stores the relationships whose ends the archive has, and sets the others aside.
func (im *importer) putLinks(ctx context.Context, links []*oldLink, learnt *stretch) error {
	ends, err := im.findEnds(ctx, namesOf(links))
	if err != nil {
		return err
	}
	return im.writeLinks(ctx, links, ends, learnt, func(link *oldLink) {
		learnt.waiting.links, learnt.waiting.bytes = append(learnt.waiting.links, link), learnt.waiting.bytes+link.bytes
	})
}

// putWaiting stores the relationships that were set aside, after the ends that they lack.
func (im *importer) putWaiting(ctx context.Context, learnt *stretch) error {
	links := learnt.waiting.links
	learnt.waiting = chunk{}
	names := namesOf(links)
	ends, err := im.findEnds(ctx, names)
	if err != nil {
		return err
	}
	maps.DeleteFunc(names, func(place format.SourceID, _ nodeName) bool { _, found := ends[place]; return found })
	nodes, err := im.farEnds(ctx, names)
	if err != nil {
		return err
	}
	for batch := range slices.Chunk(nodes, im.Settings.BatchSize) {
		stored, err := im.putNodes(ctx, "", batch, learnt)
		if err != nil {
			return err
		}
		maps.Copy(ends, stored)
	}
	for batch := range slices.Chunk(links, im.Settings.BatchSize) {
		err := im.writeLinks(ctx, batch, ends, learnt, func(link *oldLink) {
			learnt.refuse(link.shelf(), link.origin, errors.New("one of its ends cannot be stored"))
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (im *importer) writeLinks(ctx context.Context, links []*oldLink, ends knownEnds, learnt *stretch, lacksEnd func(*oldLink)) error {
	var candidates []*candidate
	for _, link := range links {
		start, end, known := ends.of(link)
		if !known {
			lacksEnd(link)
			continue
		}
		draft, err := format.NewRelationshipDraft(link.place(), time.Time{}, link.Relationship, link.ends[0].id, link.ends[1].id)
		if err != nil {
			learnt.refuse(link.shelf(), link.origin, err)
			continue
		}
		draft.Attach(start, end)
		c := &candidate{Draft: draft, shelf: link.shelf(), properties: link.Properties, origin: link.origin}
		if im.hasLiveRuns {
			c.aliases = flaggedKeys(link.Relationship, draft)
		}
		candidates = append(candidates, c)
	}
	return im.write(ctx, candidates, linkTwins, learnt)
}

// flaggedKeys are a relationship's search keys with and without the flag that the old archiver left on it in the source.
func flaggedKeys(link format.Relationship, draft *format.Draft) []format.Hash {
	keys, bare := []format.Hash{draft.SearchKey()}, link.Properties
	for _, flag := range []bool{true, false} {
		link.Properties = append(slices.Clone(bare), format.Property{Key: runs.InsightsFlag, Value: flag})
		link.Properties.Sort()
		if content, err := link.Content(); err == nil {
			keys = append(keys, content.DigestBetween(draft.Start.Entity, draft.End.Entity).Short())
		}
	}
	return keys
}

// linkTwins pairs relationships that are equal in content and ends, one with one.
func linkTwins(_ context.Context, unseen []*candidate) (map[*candidate]format.Header, error) {
	twins, taken := map[*candidate]format.Header{}, map[format.Entity]bool{}
	for _, c := range unseen {
		if i := slices.IndexFunc(c.twins, func(s format.Header) bool { return !taken[s.Entity] }); i >= 0 {
			twins[c], taken[c.twins[i].Entity] = c.twins[i], true
		}
	}
	return twins, nil
}
