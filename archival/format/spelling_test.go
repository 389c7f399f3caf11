package format

import (
	"strings"
	"testing"
)

// Each is one node, as a new document and as format 1 wrote it.
var spelled = map[spelling]struct{ id, metadata string }{
	compact: {
		id: "AAAAAAAAACqD209GauiLuA",
		metadata: `{"stamp":"abc-42-6553f100 - 1700000000.1 1600000000+5 PmN1j1XKIGYlZPb2 1d46.E6qjrv2_y3Y n",` +
			`"id":42,"run":1700000000,"key":329950126,"time":1600000000000,`,
	},
	hexadecimal: {
		id: "42_1600000000_e5a96c02cb5873c",
		metadata: `{"stamp":"abc-42-6553f100 - 1700000000.1 1600000000+5 ` +
			`3e63758f55ca20662564f6f6 1d46.13aaa3aefdbfcb76 n",` +
			`"id":42,"run":1700000000,"key":1417125004738284406,"time":1600000000000,`,
	},
}

func TestBothSpellingsAreFixed(t *testing.T) {
	draft, newID, _ := sampleDocument(t, Node{[]string{"A"}, Properties{{"uuid", "u"}}})
	if newID != spelled[compact].id {
		t.Errorf("a new document has the _id %s", newID)
	}
	for _, stored := range spelled {
		source := stored.metadata + `"labels":["A"],"properties":{"uuid":"u"}}`
		if encoded := draft.EncodeUnder(stored.id); encoded != source {
			t.Errorf("%s is written as %s", stored.id, encoded)
		}
		for _, text := range []string{source, strings.ReplaceAll(source, ",", ", ")} {
			if document, err := ParseDocument(stored.id, text); err != nil || document != draft.Document {
				t.Errorf("%v: %s", err, text)
			}
		}
		ended := WithEnding(stored.id, source, Ending{Run: 1800000000, Cause: Deleted})
		if !strings.HasSuffix(ended, source[1:]) {
			t.Errorf("an ending has changed the rest: %s", ended)
		}
		if id, wellFormed := Neo4jIDIn(stored.id); id != 42 || !wellFormed {
			t.Errorf("%s begins with %d", stored.id, id)
		}
	}
}

func TestNoCompactIDPassesForAHexadecimalOne(t *testing.T) {
	for bits := range 64 {
		document := Document{Header: Header{Source: SourceID{ID: 1<<bits - 1}, Kind: KindNode}}
		id, _ := document.Encode()
		if got, wellFormed := Neo4jIDIn(id); spellingOf(id) != compact || !wellFormed || got != document.Source.ID {
			t.Errorf("%d has the _id %s, which begins with %d", document.Source.ID, id, got)
		}
	}
}
