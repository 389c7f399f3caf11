package parquetexport

import (
	"math"
	"time"

	"github.com/parquet-go/parquet-go"

	"github.com/coldgraph/coldgraph/archival/format"
)

// farthestYear is a little short of where 64 bits of microseconds end, on either side of the year 0. Neo4j's years go
// on to 999,999,999, which applications use for "never". Those become the numbers that DuckDB reads as infinity and
// -infinity, so that they still compare as they should.
const farthestYear = 290_000

const secondsPerDay = 24 * 60 * 60

// scalarOfTemporal is scalarOf for dates and times.
func scalarOfTemporal(value format.Temporal) (_ scalar, exact bool) {
	exact = value.At.Nanosecond()%1000 == 0 && infinitySign(value.At) == 0
	switch value.Kind {
	case format.Date:
		return dateScalar, exact
	case format.LocalTime:
		return localTimeScalar, exact
	case format.LocalDateTime:
		return localDateTimeScalar, exact
	case format.DateTime:
		_, offset := value.At.Zone()
		return dateTimeScalar, exact && offset == 0 && value.Zone == ""
	}
	return textScalar, false // Parquet has no time of day with an offset.
}

// nearestTemporal drops what is finer than a microsecond. Of a datetime it keeps the instant.
func nearestTemporal(value format.Temporal) parquet.Value {
	at := value.At
	sign := infinitySign(at)
	switch {
	case value.Kind == format.LocalTime:
		midnight := time.Date(at.Year(), at.Month(), at.Day(), 0, 0, 0, 0, at.Location())
		return parquet.Int64Value(at.Sub(midnight).Microseconds())
	case value.Kind == format.Date && sign != 0:
		return parquet.Int32Value(int32(sign) * math.MaxInt32)
	case value.Kind == format.Date:
		return parquet.Int32Value(int32(at.Unix() / secondsPerDay))
	case sign != 0:
		return parquet.Int64Value(sign * math.MaxInt64)
	}
	return parquet.Int64Value(at.UnixMicro())
}

// infinitySign is 1 for a time that is too late for a column, -1 for one that is too early, and otherwise 0.
func infinitySign(at time.Time) int64 {
	switch year := at.Year(); {
	case year > farthestYear:
		return 1
	case year < -farthestYear:
		return -1
	}
	return 0
}
