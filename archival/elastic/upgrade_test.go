package elastic

import (
	"errors"
	"maps"
	"net/http"
	"testing"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

// createAsFormat1 creates an index without some of its fields.
func (f *fixture) createAsFormat1(spec indexSpec, without ...string) {
	f.t.Helper()
	spec.fields = maps.Clone(spec.fields)
	for _, name := range without {
		delete(spec.fields, name)
	}
	blueprint := f.blueprintOf(spec, clusterRules{})
	blueprint.mapping["_meta"] = indexMeta{Format: 1, Prefix: f.Names(), Key: spec.key}
	f.check(f.sendBlueprint(f.t.Context(), spec, blueprint))
}

func TestIndicesOfFormat1TakeEndings(t *testing.T) {
	f := newFixture(t)
	ctx := t.Context()
	events := f.entitySpec(eventKey, f.Names().Candidates(eventKey)[0])
	f.createAsFormat1(events, "context", "excluded", "until", "ending", "seal")
	f.createAsFormat1(f.commonSpecs()[0], "needs")
	ids := f.storeEvents(2)
	held, err := f.HoldersAt(ctx, format.KindNode, ids, archival.HolderQuery{}, 0)
	f.check(err)

	f.check(f.UpgradeIndices(ctx))
	deleted := archival.EndedVersion{Ref: held[0].Ref(), Ending: format.Ending{Run: 2, Cause: format.Deleted}}
	f.check(f.End(ctx, format.KindNode, []archival.EndedVersion{deleted}))
	f.check(f.Refresh(ctx))

	left, err := f.CountHolders(ctx, format.KindNode, archival.HolderQuery{})
	f.check(err)
	versions, err := f.HeadersOf(ctx, format.KindNode, []format.Entity{deleted.Entity})
	f.check(err)
	intact, err := f.ReadBack(ctx, format.KindNode, []format.Ref{deleted.Ref})
	f.check(err)
	if left != 1 || len(intact) != 1 || versions[deleted.Entity][0].Ending != deleted.Ending {
		t.Errorf("%d holders are left, and the ended one reads as %v and %v", left, intact, versions)
	}
	metas, err := f.readMetas(ctx, f.pattern())
	f.check(err)
	for name, meta := range metas {
		if meta.Format != format.Version {
			t.Errorf("%s has format %d", name, meta.Format)
		}
	}
}

func TestARecordOfFormat1CanBeChangedBeforeTheUpgrade(t *testing.T) {
	f := newFixture(t)
	f.createAsFormat1(f.commonSpecs()[0], "needs")
	f.server.Do("PUT", f.Names().State()+"/_doc/old", `{"body": "as it was"}`)
	var body string
	etag, err := f.Load(t.Context(), "old", &body)
	f.check(err)
	_, err = f.Save(t.Context(), archival.Record{ID: "old", Body: "changed"}, etag)
	f.check(err)
	if _, err := f.Load(t.Context(), "old", &body); err != nil || body != "changed" {
		t.Errorf("the record reads %q, %v", body, err)
	}
}

func TestARecordOfANewerProgramIsNotOverwritten(t *testing.T) {
	f := newFixture(t)
	ctx := t.Context()
	f.check(f.Prepare(ctx))
	const newer = `{"needs": 99, "body": {"known": 1, "unknown": 2}}`
	f.server.Do(http.MethodPut, f.Names().State()+"/_doc/record", newer)

	type record struct{ Known int }
	err := archival.Update(ctx, f, "record", "", func(r *record) bool { return r.Known == 1 })
	if refusal, refused := errors.AsType[*usererror.Error](err); !refused || refusal.Hint != "upgrade coldgraph" {
		t.Errorf("the update gave %v", err)
	}
}
