package parquetexport

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/coldgraph/coldgraph/archival/format"
)

// A cell is a value in its stored spelling, and DuckDB's text for what the typed column has of it.
type cell struct {
	spelling string
	typed    string
	exact    bool // so that the stored column has nothing
}

const (
	exact  = true
	stored = false
)

const (
	durationType = "STRUCT(months BIGINT, days BIGINT, seconds BIGINT, nanos BIGINT)"
	pointType    = "STRUCT(srid BIGINT, x DOUBLE, y DOUBLE, z DOUBLE)"
)

// valueCases each have the values of one property.
var valueCases = []struct {
	columnType string
	cells      []cell
}{
	{"BOOLEAN", []cell{{`true`, "true", exact}, {`false`, "false", exact}}},
	{"BIGINT", []cell{
		{`9223372036854775807`, "9223372036854775807", exact},
		{`-9223372036854775808`, "-9223372036854775808", exact},
	}},
	{"DOUBLE", []cell{
		{`{"float":"NaN"}`, "nan", exact}, {`{"float":"-Infinity"}`, "-inf", exact},
		{`-0.0`, "-0.0", exact}, {`5e-324`, "5e-324", exact},
	}},
	{"DOUBLE", []cell{{`1.0`, "1.0", exact}, {`1`, "1.0", stored}, {`9007199254740993`, "9007199254740992.0", stored}}},
	{"VARCHAR", []cell{{`""`, "", exact}, {`"a\u0000\n\"🧊"`, "a\x00\n\"🧊", exact}}},
	{"BLOB", []cell{{`{"bytes":"AP8="}`, `\x00\xFF`, exact}, {`{"bytes":""}`, "", exact}}},
	{"DATE", []cell{
		{`{"date":"1969-12-31"}`, "1969-12-31", exact},
		{`{"date":"+12345-01-02"}`, "12345-01-02", exact},
		{`{"date":"-0044-03-15"}`, "0045-03-15 (BC)", exact},
		{`{"date":"+999999999-12-31"}`, "infinity", stored},
		{`{"date":"-999999999-01-01"}`, "-infinity", stored},
	}},
	{"TIME", []cell{
		{`{"localtime":"00:00:00"}`, "00:00:00", exact},
		{`{"localtime":"23:59:59.999999999"}`, "23:59:59.999999", stored},
	}},
	{"VARCHAR", []cell{{`{"time":"12:34:56.789+05:30"}`, "12:34:56.789+05:30", stored}}},
	{"TIMESTAMP", []cell{
		{`{"localdatetime":"+290000-12-31T23:59:59.000001"}`, "290000-12-31 23:59:59.000001", exact},
		{`{"localdatetime":"-290000-01-01T00:00:00"}`, "290001-01-01 (BC) 00:00:00", exact},
		{`{"localdatetime":"1969-12-31T23:59:59.999999999"}`, "1969-12-31 23:59:59.999999", stored},
		{`{"localdatetime":"+290001-01-01T00:00:00"}`, "infinity", stored},
		{`{"localdatetime":"-999999999-01-01T00:00:00"}`, "-infinity", stored},
	}},
	{"TIMESTAMP WITH TIME ZONE", []cell{
		{`{"datetime":"2020-06-01T12:00:00.5Z"}`, "2020-06-01 12:00:00.5+00", exact},
		{`{"datetime":"2020-06-01T12:00:00-03:30"}`, "2020-06-01 15:30:00+00", stored},
		{`{"datetime":"2020-06-01T12:00:00Z","zone":"Asia/Kolkata"}`, "2020-06-01 12:00:00+00", stored},
	}},
	{durationType, []cell{{
		`{"duration":{"months":-14,"days":3,"seconds":-6,"nanos":1}}`,
		"{'months': -14, 'days': 3, 'seconds': -6, 'nanos': 1}", exact,
	}}},
	{pointType, []cell{
		{`{"point":[1.5,-2.0],"srid":7203}`, "{'srid': 7203, 'x': 1.5, 'y': -2.0, 'z': NULL}", exact},
		{`{"point":[1.0,2.0,3.0],"srid":4979}`, "{'srid': 4979, 'x': 1.0, 'y': 2.0, 'z': 3.0}", exact},
	}},

	{"VARCHAR[]", []cell{{`[]`, "[]", exact}}},
	{"VARCHAR[]", []cell{{`["a",""]`, "[a, '']", exact}, {`[]`, "[]", exact}}},
	{"BOOLEAN[]", []cell{{`[true,false,true]`, "[true, false, true]", exact}}},
	{"DOUBLE[]", []cell{{`[1,2]`, "[1.0, 2.0]", stored}, {`[]`, "[]", exact}, {`[0.5]`, "[0.5]", exact}}},
	{"DATE[]", []cell{
		{`[{"date":"2020-01-01"}]`, "[2020-01-01]", exact},
		{`[{"date":"2020-01-01"},{"date":"+999999999-12-31"}]`, "[2020-01-01, infinity]", stored},
	}},
	{pointType + "[]", []cell{{`[]`, "[]", exact}, {
		`[{"point":[1.0,2.0],"srid":7203},{"point":[3.0,4.0],"srid":7203}]`,
		"[{'srid': 7203, 'x': 1.0, 'y': 2.0, 'z': NULL}, {'srid': 7203, 'x': 3.0, 'y': 4.0, 'z': NULL}]", exact,
	}}},

	// These have no type in common.
	{"VARCHAR", []cell{
		{`"1"`, "1", exact}, {`1`, "1", stored}, {`true`, "true", stored},
		{`{"date":"2020-01-01"}`, "2020-01-01", stored}, {`{"bytes":"AP8="}`, `{"bytes":"AP8="}`, stored},
	}},
	{"VARCHAR", []cell{{`"a"`, "a", exact}, {`["a"]`, `["a"]`, stored}, {`[]`, "[]", stored}}},
	{"VARCHAR[]", []cell{{`["1"]`, "[1]", exact}, {`[1]`, "[1]", stored}}},
}

func TestEveryValueIsTypedOrStored(t *testing.T) {
	var source graph
	for i, c := range valueCases {
		label := fmt.Sprint("Case", i)
		for _, cell := range c.cells {
			node, err := format.Content(`"labels":[],"properties":{"x":` + cell.spelling + `}`).Node()
			check(t, err)
			source.add(t, row{"x": node.Properties.Get("x")}, label)
			source.add(t, nil, label) // A missing value lies between any two.
		}
	}
	out := source.export(t, defaultPartBytes)

	var queries []string
	var want []row
	for i, c := range valueCases {
		wantColumn := Column{Property: "x", Name: "x", Type: c.columnType}
		for _, cell := range c.cells {
			var spelling any
			if !cell.exact {
				spelling = cell.spelling
				wantColumn.StoredIn = "x__stored"
				wantColumn.StoredValues++
			}
			id := int64(len(want))
			want = append(want,
				row{"_id": id, "type": c.columnType, "typed": cell.typed, "stored": spelling},
				row{"_id": id + 1, "type": c.columnType, "typed": nil, "stored": nil})
		}
		table := out.table(fmt.Sprint("Case", i))
		wantColumn.Mixed = i >= len(valueCases)-3
		if table.Columns[0] != wantColumn {
			t.Errorf("the manifest has %+v, want %+v", table.Columns[0], wantColumn)
		}
		storedColumn := "NULL"
		if wantColumn.StoredIn != "" {
			storedColumn = wantColumn.StoredIn
		}
		const query = "SELECT _id, replace(typeof(x), '\"', '') AS type, x::VARCHAR AS typed, %s AS stored " +
			"FROM '%s/*.parquet'"
		queries = append(queries, fmt.Sprintf(query, storedColumn, table.Folder))
	}
	out.requireRows(strings.Join(queries, " UNION ALL ")+" ORDER BY _id", want...)
}

// A reader skips a file by the least and the greatest value in its footer, which NaN and empty text can spoil.
func TestFiltersFindEveryValue(t *testing.T) {
	var source graph
	for i, x := range []float64{math.NaN(), 1.5, 1.5, math.NaN(), 1.5} {
		source.add(t, row{"x": x, "s": strings.Repeat("z", i*400)}, "A")
	}
	source.add(t, row{"x": 1.5}, "B")
	source.add(t, row{"x": math.NaN()}, "B")
	source.export(t, defaultPartBytes).requireRows(`SELECT
		(SELECT count(*) FROM 'nodes/A/*.parquet' WHERE x = 1.5) AS numbers,
		(SELECT count(*) FROM 'nodes/A/*.parquet' WHERE isnan(x)) AS nans,
		(SELECT count(*) FROM 'nodes/B/*.parquet' WHERE x = 1.5) AS beside_nan,
		(SELECT count(*) FROM 'nodes/A/*.parquet' WHERE s = '') AS empty,
		(SELECT count(*) FROM 'nodes/A/*.parquet' WHERE s = repeat('z', 1600)) AS longest`,
		row{"numbers": int64(3), "nans": int64(2), "beside_nan": int64(1), "empty": int64(1), "longest": int64(1)})
}
