package elastic

import (
	"net/http"
	"testing"

	"github.com/coldgraph/coldgraph/archival/format"
)

func TestEachSchemaIsFoundUnderItsOwnName(t *testing.T) {
	f := newFixture(t)
	ctx := t.Context()
	f.settings.PlainAliases = false
	f.check(f.Prepare(ctx))
	f.createAsFormat1(f.ownSchemaSpec(eventKey, f.Names().Candidates(eventKey)[0]))

	keys := []format.IndexKey{
		eventKey, {Kind: format.KindNode, Name: "Order"}, {Kind: format.KindRelationship, Name: "OF"},
	}
	for _, typeName := range []string{"Integer", "String"} {
		for _, key := range keys {
			_, err := f.EnsureIndex(ctx, key, format.Schema{key.Name: {typeName}})
			f.check(err)
		}
		f.ensured.Clear() // as in the next run
	}

	for _, key := range keys {
		name := f.Names().Candidates(key)[0].Index + format.SchemaSuffix
		found := f.do(http.MethodGet, name+"/_search", "").Get("hits.hits.#._source.properties").Raw
		if want := `[{"` + key.Name + `":["Integer","String"]}]`; found != want {
			t.Errorf("%s has %s, not %s", name, found, want)
		}
	}
	if all := f.do(http.MethodGet, "PREFIX-schemas/_count", "").Get("count").Int(); all != int64(len(keys)) {
		t.Errorf("there are %d schemas", all)
	}
	if hazards := f.hazards(); len(hazards) > 0 {
		t.Errorf("there are hazards: %+v", hazards)
	}
}
