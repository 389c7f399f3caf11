package verify

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/tidwall/gjson"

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
// document whose _id has the same prefix.
func (v *verifier) reportUnreadable(ctx context.Context, kind format.Kind, unreadable []suspect, found findings) error {
	if len(unreadable) == 0 {
		return nil
	}
	sourceIDs := make([]int64, len(unreadable))
	for i, document := range unreadable {
		sourceIDs[i] = parseIDPrefix(document.raw.ID).sourceID
	}
	intact, err := v.archive.IntactDocumentsAt(ctx, kind, sourceIDs)
	if err != nil {
		return err
	}
	lastCopiedBy := map[idPrefix]format.RunID{}
	for _, document := range intact {
		prefix := parseIDPrefix(string(document.AppendID(nil, nil)))
		lastCopiedBy[prefix] = max(lastCopiedBy[prefix], document.Run)
	}

	for _, document := range unreadable {
		prefix := parseIDPrefix(document.raw.ID)
		run := format.RunID(gjson.Get(document.raw.Source, "run").Int())
		problem := Unreadable
		if lastCopiedBy[prefix] > run {
			problem = Replaced
		}
		found.of(problem).add(document.raw.Index, run, document.raw.Path(), prefix.time())
	}
	return nil
}

// An idPrefix is the two numbers with which a document's _id begins.
type idPrefix struct {
	sourceID    int64 // -1 if the _id is malformed
	unixSeconds int64 // zero if the document has no time
}

func parseIDPrefix(documentID string) idPrefix {
	var prefix idPrefix
	if _, err := fmt.Sscanf(documentID, "%d_%d_", &prefix.sourceID, &prefix.unixSeconds); err != nil {
		return idPrefix{sourceID: -1}
	}
	return prefix
}

func (p idPrefix) time() time.Time {
	if p.unixSeconds == 0 {
		return time.Time{}
	}
	return time.Unix(p.unixSeconds, 0)
}
