package e2e

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/go-cmp/cmp"

	"github.com/coldgraph/coldgraph/scripts/e2e/oracle"
	"github.com/coldgraph/coldgraph/scripts/testbed"
)

const parquetExports = "Parquet exports"

func subjectStep(o *oracleRound) {
	for range 3 {
		subject := o.anySubject()
		flags := subject.Flags()
		if diff := o.model.SubjectDiff(subject, o.export(flags...).Graph); diff != "" {
			o.t.Errorf("after night %d, export %s differs\n%s", o.model.Night(), strings.Join(flags, " "), diff)
		}
	}
}

// parquetStep has DuckDB count and sum each table of some months that have not expired, and join three of them.
func parquetStep(o *oracleRound) {
	month := o.firstUnexpiredMonth(o.random.IntN(o.monthsBegun()))
	r := oracle.Months(month, 1+o.random.IntN(3))
	r.Neighbors = o.random.IntN(2) == 0
	dir := o.t.TempDir()
	o.run(exitOK, append([]string{"export", "--format", "parquet", "--out", dir}, r.Flags()...)...)

	graph := o.model.Expect(r).Graph
	totals := graph.Totals()
	if tables := parquetTables(o, dir); !slices.Equal(tables, slices.Sorted(maps.Keys(totals))) {
		o.t.Fatalf("after night %d, %v has the tables %v, want those of %v", o.model.Night(), r.Flags(), tables, totals)
	}
	want := parquetQuestions(totals)
	if totals["relationships/OF"].Rows > 0 {
		want[revenueInSQL] = graph.Revenue()
	}
	if diff := cmp.Diff(want, askDuckDB(o, dir, slices.Sorted(maps.Keys(want)))); diff != "" {
		o.t.Errorf("after night %d, the Parquet of %v differs\n%s", o.model.Night(), r.Flags(), diff)
	}
	o.model.Statistics[parquetExports]++
}

const revenueInSQL = `SELECT sum(part.quantity * product.cents)
	FROM (SELECT DISTINCT _id, quantity FROM read_parquet('nodes/*/*.parquet', union_by_name = true)) part
	JOIN 'relationships/OF/*.parquet' link ON link._start_id = part._id
	JOIN 'nodes/Product/*.parquet' product ON product._id = link._end_id`

func parquetTables(o *oracleRound, dir string) (tables []string) {
	folders, err := filepath.Glob(filepath.Join(dir, "*", "*"))
	must(o.t, err)
	for _, folder := range folders {
		tables = append(tables, strings.TrimPrefix(folder, dir+"/"))
	}
	return tables
}

// parquetQuestions returns statements of SQL, each with its answer.
func parquetQuestions(totals oracle.Totals) map[string]int64 {
	questions := map[string]int64{}
	for table, total := range totals {
		from := fmt.Sprintf(" FROM '%s/*.parquet'", table)
		questions["SELECT count(*)"+from] = total.Rows
		for column, sum := range total.Sums {
			// A column is text if some of its values are, as a customer's tier may be.
			questions[fmt.Sprintf("SELECT sum(TRY_CAST(%q AS BIGINT))", column)+from] = sum
		}
	}
	return questions
}

// askDuckDB asks all questions at once, since DuckDB is slow to start.
func askDuckDB(o *oracleRound, dir string, questions []string) map[string]int64 {
	var columns []string
	for i, question := range questions {
		columns = append(columns, fmt.Sprintf("(%s) AS answer%d", question, i))
	}
	row := testbed.DuckDB(o.t, dir, "SELECT "+strings.Join(columns, ", "))[0]
	answers := map[string]int64{}
	for i, question := range questions {
		answers[question], _ = row[fmt.Sprint("answer", i)].(int64)
	}
	return answers
}
