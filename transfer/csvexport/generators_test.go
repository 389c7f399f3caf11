package csvexport

import (
	"math"
	"slices"
	"strings"
	"time"

	"pgregory.net/rapid"

	"github.com/coldgraph/coldgraph/archival/format"
)

// fragments make up the random names and strings. Most mean something to CSV, to the importer or to Cypher.
var fragments = []string{
	"a", "b", "é", "🧊", " ", "\t", `"`, "'", ",", ";", ":", `\`, "u0060", "`", "\n", "\r", "\x1f",
	"(", ")", "{", "}", "[]", "\ufeff", "\u00a0", "#", "$",
}

var (
	texts = concatenations(append(fragments, "\x00"), 0)
	names = rapid.OneOf(
		rapid.SampledFrom([]string{"a", "b", "c", "d", "e", "ID", "LABEL"}),
		concatenations(fragments, 1),
	)
	floats = rapid.OneOf(
		rapid.Float64(),
		rapid.SampledFrom([]float64{math.NaN(), math.Inf(1), math.Inf(-1), math.Copysign(0, -1), 1, 1e21}),
	)
)

// The coordinate systems of Neo4j's points.
const (
	cartesian2D = 7203
	cartesian3D = 9157
	wgs84In2D   = 4326
	wgs84In3D   = 4979
)

// scalarTypes has one generator for each type, strings first.
var scalarTypes = []*rapid.Generator[any]{
	texts.AsAny(),
	rapid.Int64().AsAny(),
	floats.AsAny(),
	rapid.Bool().AsAny(),
	temporals(format.Date),
	temporals(format.LocalTime),
	temporals(format.Time),
	temporals(format.LocalDateTime),
	temporals(format.DateTime),
	durations,
	points(cartesian2D, 2, 1e30),
	points(cartesian3D, 3, 1e30),
	points(wgs84In2D, 2, 90),
	points(wgs84In3D, 3, 90),
}

var nanoseconds = rapid.Int64Range(0, 999_999_999)

// durations fall on both sides of the largest that goes into CSV.
var durations = rapid.Custom(func(t *rapid.T) any {
	amounts := rapid.Int64Range(-1<<41, 1<<41)
	return format.Duration{
		Months:  amounts.Draw(t, "months") >> 2,
		Days:    amounts.Draw(t, "days"),
		Seconds: amounts.Draw(t, "seconds"),
		Nanos:   nanoseconds.Draw(t, "nanos"),
	}
})

// values are scalars, lists and byte arrays. Strings and scalars are drawn more often than the rest.
var values = rapid.Custom(func(t *rapid.T) any {
	scalars := rapid.OneOf(rapid.Just(scalarTypes[0]), rapid.SampledFrom(scalarTypes)).Draw(t, "type")
	lists := rapid.SliceOfN(scalars, 0, 3).AsAny()
	byteArrays := rapid.SliceOfN(rapid.Byte(), 0, 3).AsAny()
	return rapid.OneOf(scalars, scalars, lists, byteArrays).Draw(t, "value")
})

var propertySets = rapid.Custom(func(t *rapid.T) format.Properties {
	var properties format.Properties
	for key, value := range rapid.MapOfN(names, values, 0, 3).Draw(t, "properties") {
		properties = append(properties, format.Property{Key: key, Value: value})
	}
	properties.Sort()
	return properties
})

// concatenations joins from minCount to four of the fragments.
func concatenations(fragments []string, minCount int) *rapid.Generator[string] {
	lists := rapid.SliceOfN(rapid.SampledFrom(fragments), minCount, 4)
	return rapid.Map(lists, func(list []string) string { return strings.Join(list, "") })
}

func temporals(kind format.TemporalKind) *rapid.Generator[any] {
	unixSeconds := rapid.OneOf(
		rapid.Int64Range(-1<<39, 1<<39),          // thousands of years either way
		rapid.Int64Range(3e8, 1.8e9),             // 1979 to 2027
		rapid.Int64Range(1603584000, 1603591200), // the hour that Amsterdam had twice in October 2020
	)
	zones := rapid.SampledFrom([]string{"", "", "UTC", "Europe/Amsterdam", "America/Mexico_City", "Etc/GMT+5"})
	offsets := rapid.SampledFrom([]int{0, 3600, -12600, 1172, -20})

	return rapid.Custom(func(t *rapid.T) any {
		instant := time.Unix(unixSeconds.Draw(t, "seconds"), nanoseconds.Draw(t, "nanos"))
		value := format.Temporal{Kind: kind, At: instant.UTC()}
		if kind == format.DateTime {
			value.Zone = zones.Draw(t, "zone")
		}
		if value.Zone == "" && (kind == format.DateTime || kind == format.Time) {
			value.At = value.At.In(time.FixedZone("", offsets.Draw(t, "offset")))
		}
		return value
	})
}

func points(srid uint32, dimensions int, limit float64) *rapid.Generator[any] {
	positions := rapid.SliceOfN(rapid.Float64Range(-limit, limit), dimensions, dimensions)
	return rapid.Map(positions, func(coordinates []float64) any {
		isGeographic := srid == wgs84In2D || srid == wgs84In3D
		if isGeographic && coordinates[0] == 0 {
			coordinates[0] = 0 // Neo4j 2026.08 has no longitude -0.
		}
		return format.Point{SRID: srid, Coordinates: coordinates}
	})
}

// graphs have from minSize to maxSize nodes, and as many relationships.
func graphs(minSize, maxSize int) *rapid.Generator[graph] {
	return rapid.Custom(func(t *rapid.T) graph {
		size := rapid.IntRange(minSize, maxSize).Draw(t, "size")
		nodeIDs := rapid.Int64Range(0, int64(size)-1)

		// Each label or type that goes into the patch costs the server a query plan, so a graph has few.
		tokenCount := 6 + size/100
		randomTokens := rapid.SliceOfN(names, tokenCount, tokenCount).Draw(t, "tokens")
		tokens := rapid.SampledFrom(append(randomTokens, "a", "`\\u0060\r\n"))

		var drawn graph
		for range size {
			labels := rapid.SliceOfN(tokens, 0, 2).Draw(t, "labels")
			drawn.nodes = append(drawn.nodes, format.Node{
				Labels:     slices.Compact(slices.Sorted(slices.Values(labels))),
				Properties: propertySets.Draw(t, "node"),
			})
			relationship := format.Relationship{
				Type:       tokens.Draw(t, "type"),
				Properties: propertySets.Draw(t, "relationship"),
			}
			drawn.connect(nodeIDs.Draw(t, "start"), nodeIDs.Draw(t, "end"), relationship)
		}
		return drawn
	})
}
