package neo4jdb

import (
	"slices"
	"sync"
	"time"

	"github.com/neo4j/neo4j-go-driver/v5/neo4j/dbtype"

	"github.com/coldgraph/coldgraph/archival/format"
)

// fixedOffsetZone is the zone name by which the driver tells an offset from a named zone.
const fixedOffsetZone = "Offset"

// nodeFrom converts the columns labels(n) and properties(n).
func nodeFrom(labels, properties any) format.Node {
	node := format.Node{Labels: asList[string](labels), Properties: propertiesFrom(properties)}
	slices.Sort(node.Labels)
	return node
}

// relationshipFrom converts the columns type(r) and properties(r).
func relationshipFrom(relationshipType, properties any) format.Relationship {
	return format.Relationship{Type: as[string](relationshipType), Properties: propertiesFrom(properties)}
}

// propertiesFrom converts a map from the driver. Null gives nil, and an empty map does not.
func propertiesFrom(column any) format.Properties {
	values, isMap := column.(map[string]any)
	if !isMap {
		return nil
	}
	properties := make(format.Properties, 0, len(values))
	for key, value := range values {
		if value != nil {
			properties = append(properties, format.Property{Key: key, Value: valueFrom(value)})
		}
	}
	properties.Sort()
	return properties
}

// valueFrom converts a value from the driver. It converts a list in place.
func valueFrom(value any) any {
	switch v := value.(type) {
	case nil, string, int64, float64, bool, []byte:
		return value
	case []any:
		for i, element := range v {
			v[i] = valueFrom(element)
		}
		return value
	case time.Time:
		if zone := v.Location().String(); zone != fixedOffsetZone {
			return format.Temporal{Kind: format.DateTime, At: v.UTC(), Zone: zone}
		}
		return format.Temporal{Kind: format.DateTime, At: v}
	case dbtype.Date:
		return format.Temporal{Kind: format.Date, At: time.Time(v)}
	case dbtype.LocalDateTime:
		return format.Temporal{Kind: format.LocalDateTime, At: time.Time(v)}
	case dbtype.LocalTime:
		return format.Temporal{Kind: format.LocalTime, At: time.Time(v)}
	case dbtype.Time:
		return format.Temporal{Kind: format.Time, At: time.Time(v)}
	case dbtype.Duration:
		return format.Duration{Months: v.Months, Days: v.Days, Seconds: v.Seconds, Nanos: int64(v.Nanos)}
	case dbtype.Point2D:
		return format.Point{SRID: v.SpatialRefId, Coordinates: []float64{v.X, v.Y}}
	case dbtype.Point3D:
		return format.Point{SRID: v.SpatialRefId, Coordinates: []float64{v.X, v.Y, v.Z}}
	case *dbtype.InvalidValue:
		return format.Inexact("the driver cannot read it: " + v.Err.Error())
	}
	// A server sends a map in place of a type that is newer than the driver, such as VECTOR.
	return format.Inexact("its type is newer than this program")
}

// driverProperties converts properties to a parameter.
func driverProperties(properties format.Properties) map[string]any {
	values := make(map[string]any, len(properties))
	for _, property := range properties {
		values[property.Key] = driverValue(property.Value)
	}
	return values
}

// driverValue converts a value to what the driver sends. It is the reverse of valueFrom.
func driverValue(value any) any {
	switch v := value.(type) {
	case []any:
		list := make([]any, len(v))
		for i, element := range v {
			list[i] = driverValue(element)
		}
		return list
	case format.Temporal:
		return driverTemporal(v)
	case format.Duration:
		return dbtype.Duration{Months: v.Months, Days: v.Days, Seconds: v.Seconds, Nanos: int(v.Nanos)}
	case format.Point:
		if len(v.Coordinates) == 3 {
			return dbtype.Point3D{SpatialRefId: v.SRID, X: v.Coordinates[0], Y: v.Coordinates[1], Z: v.Coordinates[2]}
		}
		return dbtype.Point2D{SpatialRefId: v.SRID, X: v.Coordinates[0], Y: v.Coordinates[1]}
	}
	return value
}

func driverTemporal(t format.Temporal) any {
	switch t.Kind {
	case format.Date:
		return dbtype.Date(t.At)
	case format.LocalDateTime:
		return dbtype.LocalDateTime(t.At)
	case format.LocalTime:
		return dbtype.LocalTime(t.At)
	case format.Time:
		return dbtype.Time(t.At)
	}
	if t.Zone != "" {
		return t.At.In(ZoneNamed(t.Zone))
	}
	_, offset := t.At.Zone()
	return t.At.In(time.FixedZone(fixedOffsetZone, offset))
}

// zonesByName caches the results of ZoneNamed.
var zonesByName sync.Map

// ZoneNamed returns a zone that the driver will send by this name. Only servers before 4.4.9 need its offsets too.
func ZoneNamed(name string) *time.Location {
	if known, ok := zonesByName.Load(name); ok {
		return as[*time.Location](known)
	}
	zone, err := time.LoadLocation(name)
	if err != nil {
		zone = time.FixedZone(name, 0)
	}
	zonesByName.Store(name, zone)
	return zone
}
