package testbed

import (
	"encoding/json"
	"errors"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// exitNoDuckDB is the code with which scripts/testbed/duckdb says that DuckDB is not installed.
const exitNoDuckDB = 3

// DuckDB runs SQL in a new database, with dir as the working folder and UTC as the time zone. It returns the rows of
// the last statement in the shape of Graph.Run, and fails the test on an error.
//
// A value is nil, a bool, an int64, a float64, a string or a []any of these. Any other type comes as DuckDB's text for
// it, and so do "nan", "inf", "-inf" and integers beyond 64 bits. Each call starts a process, so ask for much at once.
func DuckDB(t testing.TB, dir, sql string) []map[string]any {
	t.Helper()
	script := filepath.Join(repositoryRoot(), "scripts", "testbed", "duckdb")
	printed, err := run(startEnvironment, script, "query", dir, sql)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == exitNoDuckDB {
		skipUnlessStrict(t, "DuckDB is missing; `scripts/testbed/duckdb install` installs it")
	}
	check(t, "ask DuckDB", err)

	decoder := json.NewDecoder(strings.NewReader(printed))
	decoder.UseNumber()
	var rows []map[string]any
	check(t, "read DuckDB's answer", decoder.Decode(&rows))
	for _, row := range rows {
		for name, value := range row {
			row[name] = withGoNumbers(value)
		}
	}
	return rows
}

// withGoNumbers relies on Python, which writes every float with a point or an exponent.
func withGoNumbers(value any) any {
	switch value := value.(type) {
	case []any:
		for i, element := range value {
			value[i] = withGoNumbers(element)
		}
	case json.Number:
		if strings.ContainsAny(value.String(), ".e") {
			float, _ := value.Float64()
			return float
		}
		if integer, err := value.Int64(); err == nil {
			return integer
		}
		return value.String()
	}
	return value
}
