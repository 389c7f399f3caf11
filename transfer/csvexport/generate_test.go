package csvexport

import (
	"math"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/rangeread"
)

// A graph's nodes have their position as their id.
type graph struct {
	nodes []format.Node
	links []link
}

type link struct {
	start, end int64
	format.Relationship
}

var (
	pieces = []string{"a", "b", "é", "🧊", " ", "\t", `"`, "'", ",", ";", ":", `\`, "u0060", "`", "\n", "\r", "\x1f", "(", ")", "{", "}", "[]", "\ufeff", "\u00a0", "#", "$"}
	texts  = joined(append(pieces, "\x00"), 0)
	names  = rapid.OneOf(rapid.SampledFrom([]string{"a", "b", "c", "d", "e", "ID", "LABEL"}), joined(pieces, 1))
	floats = rapid.OneOf(rapid.Float64(), rapid.SampledFrom([]float64{math.NaN(), math.Inf(1), math.Inf(-1), math.Copysign(0, -1), 1, 1e21}))

	scalars = []*rapid.Generator[any]{
		texts.AsAny(), rapid.Int64().AsAny(), floats.AsAny(), rapid.Bool().AsAny(),
		temporals(format.Date), temporals(format.LocalTime), temporals(format.Time), temporals(format.LocalDateTime), temporals(format.DateTime),
		rapid.Custom(func(t *rapid.T) any {
			part := rapid.Int64Range(-1<<41, 1<<41)
			return format.Duration{Months: part.Draw(t, "months") >> 2, Days: part.Draw(t, "days"), Seconds: part.Draw(t, "seconds"), Nanos: rapid.Int64Range(0, 999_999_999).Draw(t, "nanos")}
		}),
		points(7203, 2, 1e30), points(9157, 3, 1e30), points(4326, 2, 90), points(4979, 3, 90),
	}
	values = rapid.Custom(func(t *rapid.T) any {
		scalar := rapid.OneOf(rapid.Just(scalars[0]), rapid.SampledFrom(scalars)).Draw(t, "type")
		return rapid.OneOf(scalar, scalar, rapid.SliceOfN(scalar, 0, 3).AsAny(), rapid.SliceOfN(rapid.Byte(), 0, 3).AsAny()).Draw(t, "value")
	})
	properties = rapid.Custom(func(t *rapid.T) (properties format.Properties) {
		for key, value := range rapid.MapOfN(names, values, 0, 3).Draw(t, "properties") {
			properties = append(properties, format.Property{Key: key, Value: value})
		}
		properties.Sort()
		return properties
	})
)

func joined(pieces []string, least int) *rapid.Generator[string] {
	return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), least, 4), func(parts []string) (text string) {
		for _, part := range parts {
			text += part
		}
		return text
	})
}

func temporals(kind format.TemporalKind) *rapid.Generator[any] {
	return rapid.Custom(func(t *rapid.T) any {
		seconds := rapid.OneOf(rapid.Int64Range(-1<<39, 1<<39), rapid.Int64Range(3e8, 1.8e9), rapid.Int64Range(1603584000, 1603591200))
		value := format.Temporal{Kind: kind, At: time.Unix(seconds.Draw(t, "seconds"), rapid.Int64Range(0, 999_999_999).Draw(t, "nanos")).UTC()}
		if kind == format.DateTime {
			value.Zone = rapid.SampledFrom([]string{"", "", "UTC", "Europe/Amsterdam", "America/Mexico_City", "Etc/GMT+5"}).Draw(t, "zone")
		}
		if value.Zone == "" && (kind == format.DateTime || kind == format.Time) {
			value.At = value.At.In(time.FixedZone("", rapid.SampledFrom([]int{0, 3600, -12600, 1172, -20}).Draw(t, "offset")))
		}
		return value
	})
}

func points(srid uint32, dimensions int, limit float64) *rapid.Generator[any] {
	return rapid.Map(rapid.SliceOfN(rapid.Float64Range(-limit, limit), dimensions, dimensions), func(coordinates []float64) any {
		return format.Point{SRID: srid, Coordinates: coordinates}
	})
}

func graphs(least, most int) *rapid.Generator[graph] {
	return rapid.Custom(func(t *rapid.T) (g graph) {
		size := rapid.IntRange(least, most).Draw(t, "size")
		// Each odd label and type costs the server a query plan, so a graph has few.
		tokens := rapid.SampledFrom(append(rapid.SliceOfN(names, 6+size/100, 6+size/100).Draw(t, "tokens"), "a", "`\\u0060\r\n"))
		for range size {
			labels := slices.Compact(slices.Sorted(slices.Values(rapid.SliceOfN(tokens, 0, 2).Draw(t, "labels"))))
			g.nodes = append(g.nodes, format.Node{Labels: labels, Properties: properties.Draw(t, "node")})
			end := rapid.Int64Range(0, int64(size)-1)
			relationship := format.Relationship{Type: tokens.Draw(t, "type"), Properties: properties.Draw(t, "relationship")}
			g.links = append(g.links, link{end.Draw(t, "start"), end.Draw(t, "end"), relationship})
		}
		return g
	})
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (g graph) entities() (nodes []rangeread.Node, links []rangeread.Relationship) {
	for id, node := range g.nodes {
		content := must(node.Content())
		nodes = append(nodes, rangeread.Node{ID: int64(id), Role: rangeread.Selected, Version: archival.Version{Document: format.Document{Header: format.Header{Digest: content.Digest()}, Content: content}}})
	}
	for _, l := range g.links {
		links = append(links, rangeread.Relationship{StartID: l.start, EndID: l.end, Version: archival.Version{Document: format.Document{Content: must(l.Content())}}})
	}
	return nodes, links
}

// write exports the graph in pages, as the range reader would pass it.
func (g graph) write(t *testing.T, dir string) (*writer, *Manifest) {
	t.Helper()
	w := newWriter(dir)
	nodes, links := g.entities()
	for page := range slices.Chunk(nodes, 100) {
		if err := w.Nodes(t.Context(), page); err != nil {
			t.Fatal(err)
		}
	}
	for page := range slices.Chunk(links, 100) {
		if err := w.Relationships(t.Context(), page); err != nil {
			t.Fatal(err)
		}
	}
	return w, must(w.close())
}
