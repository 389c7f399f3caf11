package subject

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/internal/usererror"
	"github.com/coldgraph/coldgraph/internal/words"
)

// lookUpBatchSize is how many entities one lookup asks for. It leaves room in one answer for their revisions.
const lookUpBatchSize = 4000

// maxBranching bounds the relationships of one search, and the ways of one step, since all are held in memory.
const maxBranching = 500_000

func checkBranching(count int) error {
	if count <= maxBranching {
		return nil
	}
	cause := "the subject or a step of its paths branches into more than " + words.Counted(maxBranching, "relationship")
	return usererror.Invalid(FieldAlong, cause, "end the path before a node that many share, or take a range instead")
}

// A Link is a relationship between two nodes, with the headers of its versions between them, oldest first.
type Link struct {
	Entity     format.Entity
	Start, End format.Entity
	Index      string
	Versions   []format.Header
	// Due is its newest due version. It is zero if there is none, or if that has other ends.
	Due format.Header
}

// ReadLinks returns the relationships that a search selects, in no order. It fails if one is damaged.
func ReadLinks(ctx context.Context, archive archival.Archive, search archival.LinkSearch) ([]*Link, error) {
	links := linkSet{}
	isWanted := map[format.Entity]bool{}
	for _, node := range search.Nodes {
		isWanted[node] = true
	}
	err := archive.EachLink(ctx, search, func(page archival.Page) error {
		for i := range page.Len() {
			version, damage := page.Version(i)
			if damage != nil {
				cause := fmt.Sprintf("the subject's relationships cannot be read whole: %v", damage)
				return usererror.New(cause, "`coldgraph verify` lists all damage, and a backup of the index mends it")
			}
			if isWanted[version.Start.Entity] || isWanted[version.End.Entity] {
				links.add(version)
			}
		}
		return checkBranching(len(links))
	})
	if err != nil {
		return nil, err
	}
	found := slices.Collect(maps.Values(links))
	return found, dropOutdatedDue(ctx, archive, found)
}

// A linkSet is keyed by the relationship and both of its ends, since a due one can pass to a node's successor.
type linkSet map[[3]format.Entity]*Link

func (s linkSet) add(version archival.Version) {
	key := [3]format.Entity{version.Entity, version.Start.Entity, version.End.Entity}
	link := s[key]
	if link == nil {
		// The clone keeps a link from holding on to a whole page.
		link = &Link{Entity: key[0], Start: key[1], End: key[2], Index: strings.Clone(version.Index)}
		s[key] = link
	}
	if position, seen := slices.BinarySearchFunc(link.Versions, version.Header, format.Header.Compare); !seen {
		link.Versions = slices.Insert(link.Versions, position, version.Header)
		link.Due = format.NewestDue(link.Versions)
	}
}

// dropOutdatedDue clears Due where the relationship has a newer due version that the search has not found.
func dropOutdatedDue(ctx context.Context, archive archival.Versions, links []*Link) error {
	superseded := map[format.Entity][]*Link{}
	for _, link := range links {
		if link.Due.Ending.Cause == format.Superseded {
			superseded[link.Entity] = append(superseded[link.Entity], link)
		}
	}
	for batch := range slices.Chunk(slices.Collect(maps.Keys(superseded)), lookUpBatchSize) {
		revisions, err := archive.RevisionsOf(ctx, format.KindRelationship, batch)
		if err != nil {
			return err
		}
		for _, revision := range revisions {
			for _, link := range superseded[revision.Entity] {
				if revision.IsDue() && revision.Compare(link.Due) > 0 {
					link.Due = format.Header{}
				}
			}
		}
	}
	return nil
}

// IsDue reports whether the relationship was archived as due between these ends, and was not withdrawn since.
func (l *Link) IsDue() bool { return !l.Due.IsZero() && l.Due.Ending.Cause != format.Withdrawn }

// ends returns the end from which a step crosses the relationship, and the one to which it leads.
func (l *Link) ends(step config.Hop) (near, far format.Entity) {
	if step.Outgoing {
		return l.Start, l.End
	}
	return l.End, l.Start
}

// ArchivedBy returns the first run that archived it as due. It must have a due version.
func (l *Link) ArchivedBy() format.RunID {
	return l.Versions[slices.IndexFunc(l.Versions, format.Header.IsDue)].Run
}

// contextSpans returns the runs that saw it in the context, in order. An edit does not interrupt a span.
func (l *Link) contextSpans() []Span {
	var spans []Span
	for _, version := range l.Versions {
		if !version.Context {
			continue
		}
		span := SpanOf(version)
		if last := len(spans) - 1; last >= 0 && span.First-1 <= spans[last].Last {
			spans[last].Last = span.Last
		} else {
			spans = append(spans, span)
		}
	}
	return spans
}

// ReadHeaders returns the headers of all versions of these nodes. One that the archive lacks has no entry.
func ReadHeaders(
	ctx context.Context, archive archival.Versions, nodes []format.Entity,
) (map[format.Entity][]format.Header, error) {
	headers := make(map[format.Entity][]format.Header, len(nodes))
	for batch := range slices.Chunk(nodes, lookUpBatchSize) {
		found, err := archive.HeadersOf(ctx, format.KindNode, batch)
		if err != nil {
			return nil, err
		}
		for _, node := range batch {
			if len(found[node]) > 0 {
				headers[node] = found[node]
			}
		}
	}
	return headers, nil
}
