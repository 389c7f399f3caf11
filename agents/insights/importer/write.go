package importer

import (
	"context"
	"slices"

	"github.com/coldgraph/coldgraph/archival/copier"
	"github.com/coldgraph/coldgraph/archival/format"
)

// A candidate is a node or a relationship that may need a document.
type candidate struct {
	// After write, the Draft has the header under which the archive holds the candidate, which may be that of an older
	// document. Its Entity is zero if the candidate could not be stored.
	*format.Draft
	indexKey   format.IndexKey
	properties format.Properties
	origin     string // where it comes from, for messages
	neo4jID    int64  // set only for a node

	// searchKeys are those under which a run may have copied the candidate from the source.
	searchKeys []format.Hash
	// possibleCopies are the newest versions of what runs have copied under those keys.
	possibleCopies []format.Header
}

// A copyMatcher picks, for each candidate, the one of its possibleCopies that is the same entity, if any is.
type copyMatcher func(context.Context, []*candidate) (map[*candidate]format.Header, error)

// write stores the candidates that the archive lacks. Candidates with the same source id are versions of one entity.
// They are written in separate rounds, so that each is compared with the one before.
func (im *importer) write(ctx context.Context, candidates []*candidate, match copyMatcher, result *outcome) error {
	for len(candidates) > 0 {
		round, rest := firstOfEachSourceID(candidates)
		lacking, err := im.selectLacking(ctx, round, match, result)
		if err != nil {
			return err
		}
		if err := im.create(ctx, lacking, result); err != nil {
			return err
		}
		candidates = rest
	}
	return nil
}

func firstOfEachSourceID(candidates []*candidate) (first, rest []*candidate) {
	seen := map[format.SourceID]bool{}
	for _, c := range candidates {
		if seen[c.Source] {
			rest = append(rest, c)
		} else {
			first = append(first, c)
			seen[c.Source] = true
		}
	}
	return first, rest
}

// selectLacking returns the candidates that need a document. It gives the others the header of their newest version.
func (im *importer) selectLacking(
	ctx context.Context, candidates []*candidate, match copyMatcher, result *outcome,
) ([]*candidate, error) {
	found, err := im.lookUpCandidates(ctx, candidates)
	if err != nil {
		return nil, err
	}
	var lacking, neverImported []*candidate
	for _, c := range candidates {
		newest, wasImported := found.importedAs(c.Source)
		switch {
		case !wasImported:
			c.possibleCopies = found.copiedWithKeys(c.searchKeys)
			neverImported = append(neverImported, c)
		case slices.ContainsFunc(found.bySourceID[c.Source], c.isStoredAs):
			c.Header = newest
		case c.isSupersededBy(newest):
			c.Header = newest
			result.superseded++
		default:
			lacking = append(lacking, c)
		}
	}

	copies, err := match(ctx, neverImported)
	if err != nil {
		return nil, err
	}
	for _, c := range neverImported {
		copied, wasCopied := copies[c]
		if !wasCopied {
			lacking = append(lacking, c)
			continue
		}
		c.Header = copied
		if c.indexKey.Kind != format.KindContextNode {
			result.superseded++
		}
	}
	return lacking, nil
}

// lookUpCandidates finds what the archive holds that may be one of these candidates, which are all of one kind.
func (im *importer) lookUpCandidates(ctx context.Context, candidates []*candidate) (archived, error) {
	var sourceIDs []format.SourceID
	var keys []format.Hash
	for _, c := range candidates {
		sourceIDs = append(sourceIDs, c.Source)
		if im.mayHaveCopies {
			keys = append(keys, c.searchKeys...)
		}
	}
	return im.lookUp(ctx, candidates[0].Kind, sourceIDs, keys)
}

// isStoredAs reports whether a version has the candidate's content. A due node's version serves for a neighbour too,
// but not the other way round.
func (c *candidate) isStoredAs(version format.Header) bool {
	return version.Digest == c.Digest && (version.Kind == c.Kind || c.Kind == format.KindContextNode)
}

// isSupersededBy reports whether an entity's newest version must stay its newest: a run has copied it from the source,
// or it is a due node with a later time.
func (c *candidate) isSupersededBy(newest format.Header) bool {
	if newest.Source.Store != format.ImportedStore {
		return true
	}
	return newest.Kind == format.KindNode && newest.Time.After(c.Time)
}

// create writes a document for each candidate. It also makes them visible, since the next look-up must find them.
func (im *importer) create(ctx context.Context, candidates []*candidate, result *outcome) error {
	if len(candidates) == 0 {
		return nil
	}
	batch := &copier.Batch{}
	for _, c := range candidates {
		batch.Add(c.Draft, c.indexKey.Name, c.properties)
	}
	if err := im.writer.Write(ctx, batch); err != nil {
		return err
	}
	for i, c := range candidates {
		if cause := batch.Items[i].Rejected; cause != nil {
			c.Entity = format.Entity{}
			result.countNotArchivable(c.indexKey, c.origin, cause)
		}
	}
	return im.writer.Refresh(ctx)
}
