package parquetexport

import (
	"github.com/parquet-go/parquet-go"

	"github.com/coldgraph/coldgraph/archival/format"
)

// A scalar is the type of a column, or of the elements of a column of lists.
type scalar uint8

const (
	textScalar scalar = iota
	booleanScalar
	integerScalar
	floatScalar
	bytesScalar
	dateScalar
	localTimeScalar
	localDateTimeScalar
	dateTimeScalar
	durationScalar
	pointScalar
)

// scalarTypes has each scalar's name in DuckDB, and its Parquet type. Times are in microseconds, since nanoseconds
// reach only from 1677 to 2262. A duration is a group, since Parquet's INTERVAL has no sign and ends at milliseconds.
var scalarTypes = [...]struct {
	name string
	node parquet.Node
}{
	textScalar:          {"VARCHAR", parquet.String()},
	booleanScalar:       {"BOOLEAN", parquet.Leaf(parquet.BooleanType)},
	integerScalar:       {"BIGINT", integerNode},
	floatScalar:         {"DOUBLE", floatNode},
	bytesScalar:         {"BLOB", parquet.Leaf(parquet.ByteArrayType)},
	dateScalar:          {"DATE", parquet.Date()},
	localTimeScalar:     {"TIME", parquet.TimeAdjusted(parquet.Microsecond, false)},
	localDateTimeScalar: {"TIMESTAMP", parquet.TimestampAdjusted(parquet.Microsecond, false)},
	dateTimeScalar:      {"TIMESTAMP WITH TIME ZONE", parquet.TimestampAdjusted(parquet.Microsecond, true)},
	durationScalar: {"STRUCT(months BIGINT, days BIGINT, seconds BIGINT, nanos BIGINT)", newGroup([]field{
		{"months", integerNode}, {"days", integerNode}, {"seconds", integerNode}, {"nanos", integerNode},
	})},
	pointScalar: {"STRUCT(srid BIGINT, x DOUBLE, y DOUBLE, z DOUBLE)", newGroup([]field{
		{"srid", integerNode}, {"x", floatNode}, {"y", floatNode}, {"z", floatNode},
	})},
}

var (
	integerNode = parquet.Leaf(parquet.Int64Type)
	floatNode   = parquet.Leaf(parquet.DoubleType)
)

// membersPerGroup is the number of members of both a duration and a point.
const membersPerGroup = 4

func (s scalar) isGroup() bool { return s == durationScalar || s == pointScalar }

// leaves returns how many of Parquet's physical columns the scalar takes.
func (s scalar) leaves() int {
	if s.isGroup() {
		return membersPerGroup
	}
	return 1
}

// scalarOf returns the scalar that suits a value, and whether it holds that value exactly.
func scalarOf(value any) (_ scalar, exact bool) {
	switch value := value.(type) {
	case string:
		return textScalar, true
	case bool:
		return booleanScalar, true
	case int64:
		return integerScalar, true
	case float64:
		return floatScalar, true
	case []byte:
		return bytesScalar, true
	case format.Temporal:
		return scalarOfTemporal(value)
	case format.Duration:
		return durationScalar, true
	case format.Point:
		return pointScalar, true
	}
	return textScalar, false
}

// nearest returns the value, or the nearest that the scalar has, which must be no group. Text takes any value, and a
// float also takes an integer. Every other scalar takes only the values for which scalarOf returns it.
func (s scalar) nearest(value any) (parquet.Value, error) {
	if s == textScalar {
		return nearestText(value)
	}
	switch value := value.(type) {
	case bool:
		return parquet.BooleanValue(value), nil
	case int64:
		if s == floatScalar {
			return parquet.DoubleValue(float64(value)), nil
		}
		return parquet.Int64Value(value), nil
	case float64:
		return parquet.DoubleValue(value), nil
	case format.Temporal:
		return nearestTemporal(value), nil
	}
	return parquet.ByteArrayValue(value.([]byte)), nil
}

// nearestText gives a string as it is, a date or time in ISO 8601 so that SQL can cast it, and any other value in its
// stored spelling.
func nearestText(value any) (parquet.Value, error) {
	switch typed := value.(type) {
	case string:
		return parquet.ValueOf(value), nil
	case format.Temporal:
		return parquet.ByteArrayValue(typed.AppendISO(nil)), nil
	}
	spelling, err := format.AppendValue(nil, value)
	return parquet.ByteArrayValue(spelling), err
}

// membersOf returns the members of a duration or a point. A point in a plane has null for z.
func membersOf(value any) (members [membersPerGroup]parquet.Value) {
	switch value := value.(type) {
	case format.Duration:
		for i, part := range [...]int64{value.Months, value.Days, value.Seconds, value.Nanos} {
			members[i] = parquet.Int64Value(part)
		}
	case format.Point:
		members[0] = parquet.Int64Value(int64(value.SRID))
		for i, coordinate := range value.Coordinates {
			members[1+i] = parquet.DoubleValue(coordinate)
		}
	}
	return members
}
