package copier

import (
	"context"
	"strings"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/identity"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
)

// nodes reviews versions of nodes.
func (r review) nodes(ctx context.Context, versions []format.Header) error {
	found := copies{}
	read := func(visit func(*neo4jdb.Node) error) error {
		return r.Selection.Nodes(ctx, r.idsInSource(versions), neo4jdb.WithProperties, visit)
	}
	collect := r.collectInto(found)
	err := r.copyNodes(ctx, read, func(copied result) {
		if copied.item != nil {
			copied.item.Content = "" // A whole page of nodes could be large.
		}
		collect(copied)
	})
	if err != nil {
		return err
	}

	missing, ended := found.sortOut(versions)
	replaced, err := r.findReplaced(ctx, missing, found)
	if err != nil {
		return err
	}
	for _, version := range missing {
		cause := format.Deleted
		if label, isReplaced := replaced[version.Ref()]; isReplaced {
			cause = format.Replaced
			r.tally.CountReplaced(label)
		}
		ended = append(ended, r.ending(version, cause))
	}
	r.tally.DeletedByApplication.Nodes += int64(len(missing))
	return r.Writer.Holders.End(ctx, format.KindNode, ended)
}

// findReplaced returns the label of each missing node that may live on as another entity: one with a label in common
// has its id, or it belongs to the context of a store that was rebuilt.
func (r review) findReplaced(
	ctx context.Context, missing []format.Header, found copies,
) (map[format.Ref]string, error) {
	var suspects []format.Ref
	for _, version := range missing {
		if _, idIsTaken := found[version.Source]; idIsTaken || version.Source.Store != r.Drafter.Store {
			suspects = append(suspects, version.Ref())
		}
	}

	replaced := map[format.Ref]string{}
	visit := func(page []archival.Version) error {
		for _, version := range page {
			stored, err := version.Content.Node()
			if err != nil {
				return err
			}
			labels := stored.Labels
			if live, idIsTaken := found[version.Source]; idIsTaken {
				labels = identity.CommonLabels(stored.Labels, live.item.Labels)
			} else if len(labels) == 0 {
				labels = []string{""}
			}
			if len(labels) > 0 {
				replaced[version.Ref()] = strings.Clone(labels[0])
			}
		}
		return nil
	}
	return replaced, r.Writer.Archive.EachIntactVersion(ctx, format.KindNode, suspects, visit)
}
