package verify

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"github.com/coldgraph/coldgraph/archival/elastic"
	"github.com/coldgraph/coldgraph/archival/format"
)

// judgeDamaged tells the documents that lost data from those that another version has mended.
func (v *verifier) judgeDamaged(ctx context.Context, kind format.Kind, damaged []stored, found *findings) error {
	var altered, unreadable []stored
	for _, document := range damaged {
		if document.Kind == 0 {
			unreadable = append(unreadable, document)
		} else {
			altered = append(altered, document)
		}
	}
	if err := v.judgeAltered(ctx, kind, altered, found); err != nil {
		return err
	}
	return v.judgeUnreadable(ctx, kind, unreadable, found)
}

func (v *verifier) judgeAltered(ctx context.Context, kind format.Kind, altered []stored, found *findings) error {
	if len(altered) == 0 {
		return nil
	}
	intact, err := v.archive.Intact(ctx, kind, elastic.AnyVersionOf(entitiesOf(altered)), nil)
	if err != nil {
		return err
	}
	versions := map[format.Entity][]format.Header{}
	for _, document := range intact {
		versions[document.Entity] = append(versions[document.Entity], document.Header)
	}
	stamps := make([]format.Header, len(altered))
	for i, document := range altered {
		stamps[i], stamps[i].Kind = document.Header, kind
	}
	purged, err := v.archive.Purged(ctx, stamps)
	if err != nil && ctx.Err() != nil {
		return err // any other failure is that of the receipts, whose own check comes later
	}
	for _, document := range altered {
		deleter := purged[document.Ref()]
		// What the purge deleted is mended only by the same content.
		mends := func(s format.Header) bool {
			return s.Compare(document.Header) > 0 && (deleter == 0 || s.Digest == document.Digest)
		}
		problem, example := Altered, document.name()
		switch {
		case slices.ContainsFunc(versions[document.Entity], mends):
			problem = Superseded
		case deleter != 0:
			problem, example = PurgedDamaged, fmt.Sprintf("%s, deleted by run %s", example, deleter)
		}
		found.of(problem).add(document.hit.Index, document.Run, example, document.times()...)
	}
	return nil
}

// judgeUnreadable has no stamp to go by, but an _id begins with the Neo4j id and the time.
func (v *verifier) judgeUnreadable(ctx context.Context, kind format.Kind, unreadable []stored, found *findings) error {
	if len(unreadable) == 0 {
		return nil
	}
	ids := make([]int64, len(unreadable))
	for i, document := range unreadable {
		ids[i] = openingOf(document.hit.ID).id
	}
	intact, err := v.archive.Intact(ctx, kind, elastic.Terms(elastic.ID, ids...), nil)
	lastCopied := map[opening]format.RunID{}
	for _, document := range intact {
		same := openingOf(string(document.AppendID(nil, nil)))
		lastCopied[same] = max(lastCopied[same], document.Run)
	}
	for _, document := range unreadable {
		problem, opening, run := Unreadable, openingOf(document.hit.ID), format.RunID(gjson.Get(document.hit.Source, "run").Int())
		if lastCopied[opening] > run {
			problem = Replaced
		}
		var at time.Time
		if opening.seconds != 0 {
			at = time.Unix(opening.seconds, 0)
		}
		found.of(problem).add(document.hit.Index, run, document.name(), at)
	}
	return err
}

type opening struct{ id, seconds int64 }

func openingOf(documentID string) opening {
	var o opening
	if _, err := fmt.Sscanf(documentID, "%d_%d_", &o.id, &o.seconds); err != nil {
		return opening{id: -1}
	}
	return o
}
