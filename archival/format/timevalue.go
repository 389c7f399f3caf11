package format

import "github.com/coldgraph/coldgraph/config/when"

// TimeValue gives a property's value the type that a when.Reader takes.
func TimeValue(value any) any {
	if t, isTemporal := value.(Temporal); isTemporal {
		switch t.Kind {
		case DateTime:
			return t.At
		case LocalDateTime:
			return when.Local(t.At)
		case Date:
			return when.Day(t.At)
		}
	}
	return value
}
