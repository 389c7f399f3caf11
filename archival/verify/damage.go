package verify

import (
	"context"
	"fmt"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
)

// reportAltered reports documents that have a header and do not match their digests. It tells those that have lost data
// from those that a later version has repaired.
func (v *verifier) reportAltered(ctx context.Context, kind format.Kind, altered []suspect, found findings) error {
	if len(altered) == 0 {
		return nil
	}
	intact, err := v.archive.IntactDocumentsOf(ctx, kind, entitiesOf(altered))
	if err != nil {
		return err
	}
	intactVersions := map[format.Entity][]format.Header{}
	for _, document := range intact {
		intactVersions[document.Entity] = append(intactVersions[document.Entity], document.Header)
	}

	headers := make([]format.Header, len(altered))
	for i, document := range altered {
		headers[i] = document.Header
		headers[i].Kind = kind // the stored kind may be what was altered
	}
	purged, err := v.archive.Purged(ctx, headers)
	if err != nil && ctx.Err() != nil {
		return err // any other failure comes from the receipts, and their own check reports it
	}

	for _, document := range altered {
		deletedBy := purged[document.Ref()]
		// A range that was closed in between shows this version of the context, and no later one.
		isShownAsOfItsRun := document.Context && document.Ending.Run != document.Run
		// What a purge has deleted is repaired only by a version with the same content.
		repairs := func(version format.Header) bool {
			return version.Compare(document.Header) > 0 && (deletedBy == 0 || version.Digest == document.Digest)
		}
		problem := Altered
		example := document.raw.Path()
		switch {
		case !isShownAsOfItsRun && slices.ContainsFunc(intactVersions[document.Entity], repairs):
			problem = Superseded
		case deletedBy != 0:
			problem = PurgedDamaged
			example = fmt.Sprintf("%s, deleted by run %s", example, deletedBy)
		}
		found.of(problem).add(document.raw.Index, document.Run, example, document.times()...)
	}
	return nil
}

// reportUnreadable reports documents without a readable header. One counts as replaced if a later run wrote an intact
// document with the same Neo4j id and time.
func (v *verifier) reportUnreadable(ctx context.Context, kind format.Kind, unreadable []suspect, found findings) error {
	if len(unreadable) == 0 {
		return nil
	}
	sourceIDs := make([]int64, len(unreadable))
	for i, document := range unreadable {
		sourceIDs[i] = placeOf(document.raw).sourceID
	}
	intact, err := v.archive.IntactDocumentsAt(ctx, kind, sourceIDs)
	if err != nil {
		return err
	}
	lastCopiedBy := map[place]format.RunID{}
	for _, document := range intact {
		at := place{sourceID: document.Source.ID, unixSeconds: document.FilingTime().Unix()}
		lastCopiedBy[at] = max(lastCopiedBy[at], document.Run)
	}

	for _, document := range unreadable {
		run := format.RunID(gjson.Get(document.raw.Source, "run").Int())
		problem := Unreadable
		if lastCopiedBy[placeOf(document.raw)] > run {
			problem = Replaced
		}
		found.of(problem).add(document.raw.Index, run, document.raw.Path(), format.FilingTimeIn(document.raw.Source))
	}
	return nil
}

// A place is what a document still tells of its entity without a header.
type place struct {
	sourceID    int64 // -1 if the _id is malformed
	unixSeconds int64
}

func placeOf(document archival.RawDocument) place {
	sourceID, wellFormed := format.Neo4jIDIn(document.ID)
	if !wellFormed {
		return place{sourceID: -1}
	}
	return place{sourceID: sourceID, unixSeconds: format.FilingTimeIn(document.Source).Unix()}
}
