package format

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"math"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

// exactly tells 0.0 from -0.0, takes NaN for equal to itself, and compares the offsets of times too.
var exactly = cmp.Options{
	cmpopts.EquateEmpty(),
	cmp.Comparer(func(a, b float64) bool {
		return math.Float64bits(a) == math.Float64bits(b) || (math.IsNaN(a) && math.IsNaN(b))
	}),
	cmp.Comparer(func(a, b time.Time) bool {
		_, first := a.Zone()
		_, second := b.Zone()
		return a.Equal(b) && first == second
	}),
}

func sampleDocument(t testing.TB, node Node) (draft *Draft, id, source string) {
	t.Helper()
	at := time.Unix(1600000000, 5).UTC()
	keys := Keys{DefineKey(AnyLabel, []string{"uuid"})}
	draft, err := NewNodeDraft(SourceID{Store: 0xabc, ID: 42}, KindNode, at, node, keys)
	if err != nil {
		t.Fatal(err)
	}
	draft.Begin(1700000000, 0)
	id, source = draft.Encode()
	return draft, id, source
}

func TestDocumentsComeBackExactly(t *testing.T) {
	seeded(t, nodes, func(node Node) {
		draft, id, source := sampleDocument(t, node)
		document, err := ParseDocument(id, source)
		if err != nil || !json.Valid([]byte(source)) || document.Header != draft.Header {
			t.Fatalf("%v: %s", err, source)
		}
		got, err := document.Content.Node()
		if diff := cmp.Diff(node, got, exactly); err != nil || diff != "" {
			t.Errorf("%v: %s\n%s", err, source, diff)
		}
	})
}

// Digests depend on these bytes. If a new version of a library writes them otherwise, replace the library.
func TestTheCanonicalBytesAreFixed(t *testing.T) {
	node := Node{[]string{"A", "b"}, Properties{
		{"f", []any{1.0, 1e21, 1e-7, 0.1, math.Copysign(0, -1)}},
		{"s", "\"\\/\b\f\n\r\t\x00\x1f\x7f<>&é\u2028😀"},
		{"uuid", int64(-7)},
	}}
	want := `"labels":["A","b"],"properties":{"f":[1.0,1e+21,1e-07,0.1,-0.0],` +
		`"s":"\"\\/\b\f\n\r\t\u0000\u001f` + "\x7f<>&é\u2028😀" + `","uuid":-7}`
	draft, _, _ := sampleDocument(t, node)
	contentSum := sha256.Sum256([]byte(want))
	if string(draft.Content) != want || draft.Digest != Digest(contentSum[:12]) {
		t.Errorf("%s has the digest %s", draft.Content, draft.Digest)
	}
	keySum := sha256.Sum256([]byte(`["*","uuid"] -7`))
	if uint64(draft.Key.Hash) != binary.BigEndian.Uint64(keySum[:]) {
		t.Errorf("the key is %x", draft.Key.Hash)
	}
}

func TestAChangeToAnyByteShows(t *testing.T) {
	node := Node{[]string{"A"}, Properties{{"n", int64(1)}, {"uuid", "u"}, {"x", 1.5}}}
	draft, id, source := sampleDocument(t, node)
	for i := range len(source) {
		changed := []byte(source)
		changed[i] ^= 1
		document, err := ParseDocument(id, string(changed))
		if err == nil && json.Valid(changed) && document != draft.Document {
			t.Errorf("this passes: %s", changed)
		}
	}
	for _, change := range []struct{ from, to string }{
		{`"n":1`, `"n":1.0`},
		{`"time":1600000000000`, `"time":1600000000001`},
		{`"id":42,`, ``},
	} {
		if _, err := ParseDocument(id, strings.Replace(source, change.from, change.to, 1)); err == nil {
			t.Errorf("%s passes for %s", change.to, change.from)
		}
	}
}

func TestARewrittenDocumentKeepsItsID(t *testing.T) {
	draft, id, _ := sampleDocument(t, Node{[]string{"A"}, Properties{{"n", int64(1)}}})
	rewritten := draft.Document
	rewritten.Entity.Tag++
	source := rewritten.EncodeUnder(id)
	ended := rewritten
	ended.Ending = Ending{Run: 1800000000, Cause: Deleted}

	for stored, want := range map[string]Document{
		source:                                rewritten,
		strings.ReplaceAll(source, ",", ", "): rewritten,
		WithEnding(id, source, ended.Ending):  ended,
	} {
		if document, err := ParseDocument(id, stored); err != nil || document != want {
			t.Errorf("%v: %s", err, stored)
		}
		if _, err := ParseDocument(id+"0", stored); err == nil {
			t.Errorf("this passes under another _id: %s", stored)
		}
		if _, err := ParseDocument(id, strings.Replace(stored, `"id":42`, `"id":43`, 1)); err == nil {
			t.Errorf("this passes with another id: %s", stored)
		}
	}
}

func TestAReformattedDocumentIsIntact(t *testing.T) {
	node := Node{[]string{"A"}, Properties{{"big", int64(math.MaxInt64)}, {"x", 1.0}}}
	draft, id, source := sampleDocument(t, node)
	var members map[string]json.RawMessage
	if err := json.Unmarshal([]byte(source), &members); err != nil {
		t.Fatal(err)
	}
	reformatted, _ := json.MarshalIndent(members, "", "  ")
	if document, err := ParseDocument(id, string(reformatted)); err != nil || document != draft.Document {
		t.Errorf("%v: %s", err, reformatted)
	}
}

func TestEveryPartOfAHeaderComesBack(t *testing.T) {
	draft, _, _ := sampleDocument(t, Node{Labels: []string{"A"}})
	flagged := draft.Header
	for _, flag := range flagged.flags() {
		*flag.isSet = true
	}
	flagged.Owner = EndSide
	flagged.Indistinct = 1<<63 | 1
	flagged.WallOffset = WallOffset{IsSet: true, Seconds: -18000}
	inUTC := draft.Header
	inUTC.WallOffset.IsSet = true

	for _, header := range []Header{draft.Header, flagged, inUTC} {
		if parsed, err := ParseHeader(header.String()); err != nil || parsed != header {
			t.Errorf("%s came back as %s (%v)", header, parsed, err)
		}
	}
}

func TestAnEndingLeavesTheRestAsItWas(t *testing.T) {
	draft, id, source := sampleDocument(t, Node{[]string{"A"}, Properties{{"big", int64(math.MaxInt64)}, {"x", 1.0}}})
	ended := WithEnding(id, source, Ending{Run: 1700000001, Cause: Deleted})
	ended = WithEnding(id, ended, Ending{Run: 1700000002, Cause: Withdrawn})
	draft.Ending = Ending{Run: 1700000002, Cause: Withdrawn}

	var members map[string]json.RawMessage
	if err := json.Unmarshal([]byte(ended), &members); err != nil {
		t.Fatal(err)
	}
	reformatted, _ := json.MarshalIndent(members, "", "  ")
	for _, text := range []string{ended, string(reformatted)} {
		if document, err := ParseDocument(id, text); err != nil || document != draft.Document {
			t.Errorf("%v: %s", err, text)
		}
	}

	for from, to := range map[string]string{"1700000002": "1700000003", "withdrawn": "deleted"} {
		if _, err := ParseDocument(id, strings.Replace(ended, from, to, 1)); err == nil {
			t.Errorf("%s passes for %s", to, from)
		}
	}
	damaged := WithEnding(id, strings.Replace(source, "1.0", "2.0", 1), draft.Ending)
	if document, err := ParseDocument(id, damaged); err == nil || document.Header != draft.Header {
		t.Errorf("a damaged document lost its damage or its ending: %s", damaged)
	}
}

func TestADateKeepsItsDayInAnotherZone(t *testing.T) {
	newYork, _ := time.LoadLocation("America/New_York")
	midnight := time.Date(2020, 2, 1, 0, 0, 0, 0, time.UTC)
	date := Header{Time: midnight, WallOffset: WallOffsetAt(midnight, time.UTC)}
	if got := date.TimeIn(newYork); !got.Equal(time.Date(2020, 2, 1, 0, 0, 0, 0, newYork)) {
		t.Errorf("the date reads as %s", got.In(newYork))
	}
	if got := (Header{Time: midnight}).TimeIn(newYork); !got.Equal(midnight) {
		t.Errorf("an instant has moved to %s", got)
	}
}

func TestWhatCannotBeKeptExactlyIsRefused(t *testing.T) {
	for _, value := range []any{"\xff", Inexact("new"), map[string]any{}, []any{nil}} {
		node := Node{Properties: Properties{{"odd", value}}}
		_, err := node.Content()
		if err == nil || !strings.Contains(err.Error(), `"odd"`) {
			t.Errorf("%#v gave %v", value, err)
		}
	}
}

func TestIndexNamesAreLegalAndApart(t *testing.T) {
	legal := regexp.MustCompile(`^p-node-[a-z0-9_-]{1,120}$`)
	labelByIndex := map[string]string{}
	seeded(t, names, func(label string) {
		candidates := Names("p").Candidates(IndexKey{KindNode, label})
		for _, name := range candidates {
			if !legal.MatchString(name.Index) || strings.HasSuffix(name.Index, SchemaSuffix) {
				t.Errorf("%q gets %s", label, name.Index)
			}
		}
		last := candidates[len(candidates)-1].Index
		if other, taken := labelByIndex[last]; taken && other != label {
			t.Errorf("%q and %q meet in %s", label, other, last)
		}
		labelByIndex[last] = label
	})
}

func FuzzParseDocument(f *testing.F) {
	for seed := range 20 {
		_, id, source := sampleDocument(f, nodes.Example(seed))
		f.Add(id, source)
	}
	f.Fuzz(func(t *testing.T, id, source string) {
		_, _ = Content(source).Node()
		_, _ = Content(source).Relationship()
		document, err := ParseDocument(id, source)
		if again, _ := document.Encode(); err == nil && again != id {
			t.Errorf("%s was accepted as %s", again, id)
		}
	})
}

func BenchmarkEncode(b *testing.B) {
	node := Node{[]string{"DATA", "GIT"}, Properties{
		{"at", int64(1600000000)},
		{"message", strings.Repeat("word ", 60)},
		{"score", 1.25},
		{"uuid", "u"},
	}}
	for b.Loop() {
		sampleDocument(b, node)
	}
}
