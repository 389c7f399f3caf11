package elastic

import (
	"context"
	"log/slog"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

// End gives each version its ending. It writes each document again whole, because the server's own update would
// rewrite the numbers in it.
func (a *Archive) End(ctx context.Context, kind format.Kind, versions []archival.EndedVersion) error {
	if len(versions) == 0 {
		return nil
	}
	endings := make(map[format.Ref]format.Ending, len(versions))
	refs := make([]format.Ref, len(versions))
	for i, version := range versions {
		endings[version.Ref] = version.Ending
		refs[i] = version.Ref
	}
	return a.eachHitPage(ctx, kind, versionsNamed(refs), func(hits []searchHit) error {
		var writes []*archival.Write
		for _, hit := range hits {
			document, _ := hit.document() // A damaged one must end too, or it would pass for the holder of its id.
			if ending, named := endings[document.Ref()]; named && ending != document.Ending {
				ended := archival.RawDocument{ID: hit.id, Source: format.WithEnding(hit.id, hit.source, ending)}
				writes = append(writes, &archival.Write{Index: hit.index, Document: &document, Replacement: &ended})
			}
		}
		if err := a.store(ctx, writes); err != nil {
			return usererror.Wrap("mark versions as ended", err)
		}
		for _, write := range writes {
			if write.Rejected != nil {
				slog.Warn("could not mark a version as ended", "index", write.Index, "error", write.Rejected)
			}
		}
		return nil
	})
}
