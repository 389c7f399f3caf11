package find

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/coldgraph/coldgraph/archival/format"
)

// wanted holds, for each property, every value that the typed text may mean.
type wanted map[string][]any

func wantedOf(typed map[string]string) wanted {
	w := wanted{}
	for name, text := range typed {
		w[name] = meanings(text)
	}
	return w
}

func meanings(text string) []any {
	values := []any{text}
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		if values = append(values, n); int64(float64(n)) != n {
			return values
		}
	}
	if f, err := strconv.ParseFloat(text, 64); err == nil {
		return append(values, f)
	}
	if b, err := strconv.ParseBool(text); err == nil && len(text) > 1 {
		return append(values, b)
	}
	layouts := map[format.TemporalKind]string{format.Date: time.DateOnly, format.LocalDateTime: "2006-01-02T15:04:05", format.DateTime: time.RFC3339}
	for kind, layout := range layouts {
		if at, err := time.Parse(layout, strings.Replace(text, " ", "T", 1)); err == nil {
			return append(values, format.Temporal{Kind: kind, At: at})
		}
	}
	return values
}

// combinations lists every way to give these properties, which are sorted, one of their meanings.
func (w wanted) combinations(names []string) []format.Properties {
	if len(names) == 0 {
		return []format.Properties{nil}
	}
	var all []format.Properties
	for _, rest := range w.combinations(names[1:]) {
		for _, value := range w[names[0]] {
			all = append(all, append(format.Properties{{Key: names[0], Value: value}}, rest...))
		}
	}
	return all
}

func (w wanted) fits(properties format.Properties) bool {
	for name, values := range w {
		stored := properties.Get(name)
		if !slices.ContainsFunc(values, func(value any) bool { return equal(value, stored) }) {
			return false
		}
	}
	return true
}

// equal lets an instant match in any zone. A meaning is never a list, so == is safe.
func equal(meaning, stored any) bool {
	if a, isTemporal := meaning.(format.Temporal); isTemporal {
		b, _ := stored.(format.Temporal)
		return a.Kind == b.Kind && a.At.Equal(b.At)
	}
	return meaning == stored
}
