package format

import (
	"math"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"
)

// seeded checks a property on the same cases every time.
func seeded[T any](t *testing.T, cases *rapid.Generator[T], check func(T)) {
	for seed := 0; seed < 1000 && !t.Failed(); seed++ {
		check(cases.Example(seed))
	}
}

var floats = rapid.OneOf(
	rapid.Float64(),
	rapid.SampledFrom([]float64{math.NaN(), math.Inf(1), math.Inf(-1), math.Copysign(0, -1), 1e21, 1e-7, 1}),
)

var instants = rapid.Custom(func(t *rapid.T) time.Time {
	const billionYears = 31e15 // in seconds
	seconds := rapid.Int64Range(-billionYears, billionYears).Draw(t, "s")
	nanoseconds := rapid.Int64Range(0, 999_999_999).Draw(t, "ns")
	return time.Unix(seconds, nanoseconds).UTC()
})

var temporals = rapid.Custom(func(t *rapid.T) Temporal {
	at := instants.Draw(t, "at")
	offset := time.FixedZone("", rapid.IntRange(-18*3600, 18*3600).Draw(t, "offset"))
	timeOfDay := func(zone *time.Location) time.Time {
		return time.Date(0, 1, 1, at.Hour(), at.Minute(), at.Second(), at.Nanosecond(), zone)
	}
	return rapid.SampledFrom([]Temporal{
		{Kind: Date, At: time.Date(at.Year(), at.Month(), at.Day(), 0, 0, 0, 0, time.UTC)},
		{Kind: LocalTime, At: timeOfDay(time.UTC)},
		{Kind: Time, At: timeOfDay(offset)},
		{Kind: LocalDateTime, At: at},
		{Kind: DateTime, At: at.In(offset)},
		{Kind: DateTime, At: at, Zone: "Europe/Berlin"},
	}).Draw(t, "kind")
})

var points = rapid.Custom(func(t *rapid.T) Point {
	return Point{
		SRID:        rapid.Uint32().Draw(t, "srid"),
		Coordinates: rapid.SliceOfN(floats, 2, 3).Draw(t, "coordinates"),
	}
})

var scalars = []*rapid.Generator[any]{
	rapid.Bool().AsAny(),
	rapid.Int64().AsAny(),
	floats.AsAny(),
	rapid.String().AsAny(),
	temporals.AsAny(),
	rapid.Make[Duration]().AsAny(),
	points.AsAny(),
}

// lists have elements of one type, as those that Neo4j stores do.
var lists = rapid.Custom(func(t *rapid.T) any {
	elements := rapid.SampledFrom(scalars).Draw(t, "type")
	return rapid.SliceOfN(elements, 0, 4).Draw(t, "list")
})

var values = rapid.OneOf(rapid.OneOf(scalars...), rapid.SliceOf(rapid.Byte()).AsAny(), lists)

// names are labels and property keys, among them some that could mislead a parser or clash as the name of an index.
var names = rapid.OneOf(
	rapid.String(),
	rapid.SampledFrom([]string{"", "properties", "a.b", `","labels":`, "*", "Git", "GIT", "git_neo4j_schema", "_x"}),
)

var nodes = rapid.Custom(func(t *rapid.T) Node {
	labels := rapid.SliceOfNDistinct(names, 0, 3, rapid.ID).Draw(t, "labels")
	node := Node{Labels: slices.Sorted(slices.Values(labels))}
	for key, value := range rapid.MapOfN(names, values, 0, 6).Draw(t, "properties") {
		node.Properties = append(node.Properties, Property{key, value})
	}
	node.Properties.Sort()
	return node
})
