package elastic

import (
	"testing"
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
)

func TestKeysThatShareATermAreToldApart(t *testing.T) {
	f := newFixture(t)
	ctx := t.Context()
	f.check(f.Prepare(ctx))
	index, err := f.EnsureIndex(ctx, eventKey, format.Schema{})
	f.check(err)
	keys := []format.Hash{0xfedcba98_00000001, 0xfedcba98_00000002}
	for id, key := range keys {
		node := format.Node{Labels: []string{"Event"}}
		draft, err := format.NewNodeDraft(format.SourceID{ID: int64(id)}, format.KindNode, time.Unix(1, 0), node, nil)
		f.check(err)
		draft.Key = format.Key{Hash: key}
		draft.Begin(1, 0)
		f.check(f.Create(ctx, []*archival.Write{{Index: index, Document: &draft.Document}}))
	}
	f.check(f.Refresh(ctx))

	found, err := f.HeadersWithKeys(ctx, format.KindNode, keys[1:])
	if err != nil || len(found) != 1 || found[0].Source.ID != 1 {
		t.Errorf("the second key finds %v (%v)", found, err)
	}
}
