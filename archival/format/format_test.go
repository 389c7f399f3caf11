package format

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"
)

var (
	floats   = rapid.OneOf(rapid.Float64(), rapid.SampledFrom([]float64{math.NaN(), math.Inf(1), math.Inf(-1), math.Copysign(0, -1), 1e21, 1e-7, 1}))
	instants = rapid.Custom(func(t *rapid.T) time.Time {
		const billionYears = 31e15
		return time.Unix(rapid.Int64Range(-billionYears, billionYears).Draw(t, "s"), rapid.Int64Range(0, 999_999_999).Draw(t, "ns")).UTC()
	})
	temporals = rapid.Custom(func(t *rapid.T) Temporal {
		at := instants.Draw(t, "at")
		offset := time.FixedZone("", rapid.IntRange(-18*3600, 18*3600).Draw(t, "offset"))
		clock := func(zone *time.Location) time.Time {
			return time.Date(0, 1, 1, at.Hour(), at.Minute(), at.Second(), at.Nanosecond(), zone)
		}
		return rapid.SampledFrom([]Temporal{
			{Date, time.Date(at.Year(), at.Month(), at.Day(), 0, 0, 0, 0, time.UTC), ""}, {LocalTime, clock(time.UTC), ""}, {Time, clock(offset), ""},
			{LocalDateTime, at, ""}, {DateTime, at.In(offset), ""}, {DateTime, at, "Europe/Berlin"},
		}).Draw(t, "kind")
	})
	points = rapid.Custom(func(t *rapid.T) Point {
		return Point{rapid.Uint32().Draw(t, "srid"), rapid.SliceOfN(floats, 2, 3).Draw(t, "coordinates")}
	})
	scalars = []*rapid.Generator[any]{
		rapid.Bool().AsAny(), rapid.Int64().AsAny(), floats.AsAny(), rapid.String().AsAny(), temporals.AsAny(), rapid.Make[Duration]().AsAny(), points.AsAny(),
	}
	values = rapid.OneOf(rapid.OneOf(scalars...), rapid.SliceOf(rapid.Byte()).AsAny(), rapid.Custom(func(t *rapid.T) any {
		return rapid.SliceOfN(rapid.SampledFrom(scalars).Draw(t, "type"), 0, 4).Draw(t, "list")
	}))
	names = rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"", "properties", "a.b", `","labels":`, "*", "Git", "GIT", "git_neo4j_schema", "_x"}))
	nodes = rapid.Custom(func(t *rapid.T) Node {
		node := Node{Labels: slices.Sorted(slices.Values(rapid.SliceOfNDistinct(names, 0, 3, rapid.ID).Draw(t, "labels")))}
		for key, value := range rapid.MapOfN(names, values, 0, 6).Draw(t, "properties") {
			node.Properties = append(node.Properties, Property{key, value})
		}
		node.Properties.Sort()
		return node
	})
)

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

// seeded checks a property on the same cases every time.
func seeded[T any](t *testing.T, cases *rapid.Generator[T], check func(T)) {
	for seed := 0; seed < 1000 && !t.Failed(); seed++ {
		check(cases.Example(seed))
	}
}

func sampleDocument(t testing.TB, node Node) (draft *Draft, id, source string) {
	t.Helper()
	draft, err := NewNodeDraft(SourceID{0xabc, 42}, KindDueNode, time.Unix(1600000000, 5).UTC(), node, Keys{DefineKey(AnyLabel, []string{"uuid"})})
	if err != nil {
		t.Fatal(err)
	}
	draft.Begin(nil, 1700000000)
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

// Digests depend on these bytes. If a library comes to write them otherwise, it is the library that must go.
func TestTheCanonicalBytesAreFixed(t *testing.T) {
	node := Node{[]string{"A", "b"}, Properties{
		{"f", []any{1.0, 1e21, 1e-7, 0.1, math.Copysign(0, -1)}}, {"s", "\"\\/\b\f\n\r\t\x00\x1f\x7f<>&é\u2028😀"}, {"uuid", int64(-7)},
	}}
	want := `"labels":["A","b"],"properties":{"f":[1.0,1e+21,1e-07,0.1,-0.0],"s":"\"\\/\b\f\n\r\t\u0000\u001f` + "\x7f<>&é\u2028😀" + `","uuid":-7}`
	draft, _, _ := sampleDocument(t, node)
	if sum := sha256.Sum256([]byte(want)); string(draft.Content) != want || draft.Digest != Digest(sum[:12]) {
		t.Errorf("%s has the digest %s", draft.Content, draft.Digest)
	}
	if sum := sha256.Sum256([]byte(`["*","uuid"] -7`)); uint64(draft.Key.Hash) != binary.BigEndian.Uint64(sum[:]) {
		t.Errorf("the key is %x", draft.Key.Hash)
	}
}

func TestAChangeToAnyByteShows(t *testing.T) {
	draft, id, source := sampleDocument(t, Node{[]string{"A"}, Properties{{"n", int64(1)}, {"uuid", "u"}, {"x", 1.5}}})
	for i := range len(source) {
		changed := []byte(source)
		changed[i] ^= 1
		if document, err := ParseDocument(id, string(changed)); err == nil && json.Valid(changed) && document != draft.Document {
			t.Errorf("this passes: %s", changed)
		}
	}
	for _, change := range [][2]string{{`"n":1`, `"n":1.0`}, {`"time":1600000000000`, `"time":1600000000001`}, {`"id":42,`, ``}} {
		if _, err := ParseDocument(id, strings.Replace(source, change[0], change[1], 1)); err == nil {
			t.Errorf("%s passes for %s", change[1], change[0])
		}
	}
}

func TestAReformattedDocumentIsIntact(t *testing.T) {
	draft, id, source := sampleDocument(t, Node{[]string{"A"}, Properties{{"big", int64(math.MaxInt64)}, {"x", 1.0}}})
	var members map[string]json.RawMessage
	if err := json.Unmarshal([]byte(source), &members); err != nil {
		t.Fatal(err)
	}
	reformatted, _ := json.MarshalIndent(members, "", "  ")
	if document, err := ParseDocument(id, string(reformatted)); err != nil || document != draft.Document {
		t.Errorf("%v: %s", err, reformatted)
	}
}

func TestWhatCannotBeKeptExactlyIsRefused(t *testing.T) {
	for _, value := range []any{"\xff", Inexact("new"), map[string]any{}, []any{nil}} {
		if _, err := (Node{Properties: Properties{{"odd", value}}}).Content(); err == nil || !strings.Contains(err.Error(), `"odd"`) {
			t.Errorf("%#v gave %v", value, err)
		}
	}
}

func TestIndexNamesAreLegalAndApart(t *testing.T) {
	legal, owners := regexp.MustCompile(`^p-node-[a-z0-9_-]{1,120}$`), map[string]string{}
	seeded(t, names, func(label string) {
		candidates := Names("p").Candidates(IndexKey{KindDueNode, label})
		for _, name := range candidates {
			if !legal.MatchString(name.Index) || strings.HasSuffix(name.Index, SchemaSuffix) {
				t.Errorf("%q gets %s", label, name.Index)
			}
		}
		last := candidates[len(candidates)-1].Index
		if other, taken := owners[last]; taken && other != label {
			t.Errorf("%q and %q meet in %s", label, other, last)
		}
		owners[last] = label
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
	node := Node{[]string{"DATA", "GIT"}, Properties{{"at", int64(1600000000)}, {"message", strings.Repeat("word ", 60)}, {"score", 1.25}, {"uuid", "u"}}}
	for b.Loop() {
		sampleDocument(b, node)
	}
}
