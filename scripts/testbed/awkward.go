package testbed

import (
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/neo4j/neo4j-go-driver/v5/neo4j/dbtype"
)

// awkwardTime is the lowest `at` in the awkward graph: 1 June 2020, in epoch seconds.
const awkwardTime = 1590969600

var offsetWithSeconds = time.Date(1930, time.June, 1, 12, 0, 0, 0, time.FixedZone("Offset", 19*60+32))

// awkwardValues are sent as parameters.
var awkwardValues = map[string]any{
	"true":     true,
	"false":    false,
	"booleans": []any{true, false},

	"zero":         0,
	"max int":      int64(math.MaxInt64),
	"min int":      int64(math.MinInt64),
	"beyond float": int64(1<<53 + 1),
	"integers":     []any{int64(math.MinInt64), 0, int64(math.MaxInt64)},

	"whole float":       1.0,
	"tenth":             0.1,
	"negative zero":     math.Copysign(0, -1),
	"nan":               math.NaN(),
	"infinity":          math.Inf(1),
	"negative infinity": math.Inf(-1),
	"max float":         math.MaxFloat64,
	"min float":         math.SmallestNonzeroFloat64,
	"whole floats":      []any{1.0, 2.0},
	"floats":            []any{1.5, math.Copysign(0, -1), math.NaN(), math.Inf(1), math.Inf(-1)},

	"empty":          "",
	"blank":          " ",
	"padded":         "  a\t ",
	"quotes":         `"a" 'b' ""`,
	"separators":     "a,b;c|d\te",
	"backslashes":    `\ \\ \" \n \u0041 \`,
	"nul":            "a\x00b",
	"unit separator": "a\x1fb",
	"line feed":      "a\nb",
	"line ends":      "\r\na\rb\n",
	"unicode":        "é e\u0301 日本語 🧊 \u2028 \ufeff \u202e",
	"markup":         "<b>&amp;</b> \x1b[31m =1+1 $x `y`",
	"like a number":  "007",
	"like null":      "null",
	"like nan":       "NaN",
	"like a date":    "2020-06-01",
	"like json":      `{"type":"date","value":"2020-06-01"}`,

	"empty list": []any{},
	"one empty":  []any{""},
	"two empty":  []any{"", ""},
	"one string": []any{"a"},
	"delimiters": []any{"a;b", "c,d", "e\x1ff"},
	"strings":    []any{" a ", "", `"`, `\`, "b\nc", "\x00"},

	"bytes":      []byte{0, 1, 127, 128, 255},
	"no bytes":   []byte{},
	"like bytes": []any{0, 1, 127},

	// Cypher cannot spell these. The driver sends a zone named Offset as a fixed offset.
	"datetime, offset with seconds": offsetWithSeconds,
	"time, offset with seconds":     dbtype.Time(offsetWithSeconds),
}

// awkwardExpressions are built by the server, so that the driver cannot alter them on the way in.
var awkwardExpressions = map[string]string{
	"date":           "date('2020-02-29')",
	"date past 9999": "date('+12345-01-02')",
	"date before 1":  "date('-0044-03-15')",
	"local time":     "localtime('23:59:59.999999999')",
	"midnight":       "localtime('00:00')",
	"time":           "time('12:34:56.789+05:30')",
	"time in utc":    "time('12:00Z')",

	"local datetime":            "localdatetime('2020-06-01T12:34:56.000000001')",
	"local datetime in a gap":   "localdatetime('2020-03-29T02:30')",
	"local datetime past 9999":  "localdatetime('+12345-01-02T03:04:05')",
	"datetime, offset":          "datetime('2020-06-01T12:00:00.123456789-03:30')",
	"datetime, zero offset":     "datetime('2020-06-01T12:00Z')",
	"datetime, zone UTC":        "datetime('2020-06-01T12:00[UTC]')",
	"datetime, zone":            "datetime('2020-06-01T12:00[Asia/Kolkata]')",
	"datetime, first pass":      "datetime('2020-10-25T02:30+02:00[Europe/Amsterdam]')",
	"datetime, second pass":     "datetime({epochSeconds: 1603589400, timezone: 'Europe/Amsterdam'})",
	"datetime, local mean time": "datetime('1850-06-01T12:00[America/New_York]')",
	"datetime before 1970":      "datetime('1969-12-31T23:59:59.5Z')",
	"datetime past 9999":        "datetime('+12345-01-02T03:04:05Z')",

	"duration":          "duration('P1Y2M3DT4H5M6.000000007S')",
	"zero duration":     "duration('PT0S')",
	"negative duration": "duration({months: -14, days: -3, seconds: -5, nanoseconds: -1})",
	"mixed duration":    "duration({months: 1, days: -1, milliseconds: -500})",

	"point":    "point({x: 1.5, y: -2})",
	"point 3d": "point({x: 1, y: 2, z: 3.25})",
	"place":    "point({longitude: 4.9, latitude: 52.37})",
	"place 3d": "point({longitude: -180, latitude: 90, height: -2})",

	"dates":           "[date('2020-01-01'), date('+12345-01-02')]",
	"local times":     "[localtime('00:00'), localtime('12:00:00.5')]",
	"times":           "[time('12:00+01:00'), time('12:00Z')]",
	"local datetimes": "[localdatetime('2020-03-29T02:30'), localdatetime('1900-01-01T00:00')]",
	"datetimes":       "[datetime('2020-06-01T12:00+02:00'), datetime('2020-06-01T12:00[Europe/Amsterdam]')]",
	"durations":       "[duration('P1D'), duration('PT24H'), duration({seconds: -1})]",
	"points":          "[point({x: 1, y: 2}), point({x: 3, y: 4})]",
}

// awkwardNames serve as keys, labels and relationship types.
var awkwardNames = []string{
	"price(usd)", "a{b}", "line\nbreak", "a:b", "a,b", "a;b", "a\x1fb", "a.b", ".", " padded ", `quo"te`, "back`tick",
	`back\slash`, "a/b", "*", "#?<>|", "_id", ":ID", "x:int", "$x", "日本語", "Git", "GIT", "git_neo4j_schema",
	strings.Repeat("long", 75),
}

// FillAwkward creates what is hardest to bring back equal: every type of value, the values and names that JSON, CSV or
// index names mangle, self-loops, parallel relationships, a key with several types and a string of 5 MB.
//
// The rule {label: "*", time: at} with the cutoff 2021 makes everything due, but for a few neighbours without `at`.
func (g *Graph) FillAwkward() {
	g.t.Helper()
	at := awkwardTime
	create := func(cypher string, value any) {
		g.t.Helper()
		g.Run(cypher, map[string]any{"at": at, "value": value})
		at += 3600
	}

	// Each value has a node of its own, so that one which needs a slow path does not take the others along.
	const single = "CREATE (n:Value {at: $at, name: $value[0], value: %})-[:HOLDS {name: $value[0], value: %}]->(n)"
	for _, name := range slices.Sorted(maps.Keys(awkwardValues)) {
		create(strings.ReplaceAll(single, "%", "$value[1]"), []any{name, awkwardValues[name]})
	}
	for _, name := range slices.Sorted(maps.Keys(awkwardExpressions)) {
		create(strings.ReplaceAll(single, "%", awkwardExpressions[name]), []any{name})
	}
	create("CREATE (n:Everything {at: $at}) WITH n MATCH (v:Value) CREATE (n)-[:LISTS]->(v)", nil)
	create("MATCH (n:Everything) SET n += $value", awkwardValues)

	for _, name := range awkwardNames {
		create("CREATE (n:Key {at: $at})-[r:HAS_KEY]->(n) SET n += $value, r += $value", map[string]any{name: name})
		create("CREATE (n:"+quote(name)+" {at: $at})-[:"+quote(name)+"]->(n)", nil)
	}

	create("CREATE (:Git:GIT:Third {at: $at})", nil)
	create("CREATE (:Mixed {at: $at, key: 1}), (:Mixed {at: $at, key: '1'}), (:Mixed {at: $at, key: 1.0})", nil)
	create("CREATE (:Twin {at: $at}), (:Twin {at: $at})", nil)
	create("CREATE (:Large {at: $at, text: $value})", strings.Repeat("0123456789", 500_000))
	create(`CREATE (a:Parallel {at: $at, name: 'a'}), (b:Parallel {at: $at, name: 'b'}),
		(a)-[:SAME]->(b), (a)-[:SAME]->(b), (a)-[:SAME {n: 1}]->(b), (b)-[:SAME]->(a),
		(a)-[:SAME]->(a), (a)-[:SAME]->(a)`, nil)
	create(`CREATE (n:Anchor {at: $at}), (n)-[:TO]->(), (n)-[:TO]->(), (n)<-[:TO]-({name: 'no label'}),
		(n)-[:TO]->(:NoProperties), (n)-[:TO]->(:Timeless {list: [], bytes: $value})`, []byte{255})
}
