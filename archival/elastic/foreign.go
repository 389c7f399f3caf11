package elastic

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/elastic/go-elasticsearch/v8/esapi"
	"github.com/tidwall/gjson"
)

// foreignPage is small, because nothing says how large another program's documents are.
const foreignPage = 1000

// A ForeignIndex is any index of the cluster. The calls for these only read, and ignore the prefix.
type ForeignIndex struct {
	Name   string
	Fields []string // mapped at the top level
	Ours   bool     // some coldgraph archive made it
}

// ForeignIndices describes the indices behind a name, an alias or a pattern.
func (a *Archive) ForeignIndices(ctx context.Context, pattern string) ([]ForeignIndex, error) {
	answer, err := a.call(ctx, func() esapi.Request {
		// A closed index must fail later, and not be passed over.
		return esapi.IndicesGetMappingRequest{Index: []string{pattern}, ExpandWildcards: "open,closed"}
	})
	if err != nil && !isMissingIndex(err) {
		return nil, fmt.Errorf("look for %s: %w", pattern, err)
	}
	var indices []ForeignIndex
	for name, described := range answer.Map() {
		mapping := a.Server.untyped(described.Get("mappings"))
		index := ForeignIndex{Name: name, Ours: mapping.Get("_meta.coldgraph_format").Exists()}
		mapping.Get("properties").ForEach(func(field, _ gjson.Result) bool {
			index.Fields = append(index.Fields, field.Str)
			return true
		})
		indices = append(indices, index)
	}
	slices.SortFunc(indices, func(a, b ForeignIndex) int { return strings.Compare(a.Name, b.Name) })
	return indices, nil
}

// ForeignLimit returns a number above the Sequence of every document of an index; zero if it has none.
func (a *Archive) ForeignLimit(ctx context.Context, index string) (int64, error) {
	limits, err := a.sequenceLimits(ctx, index)
	if err != nil || limits[index] > 0 {
		return limits[index], err
	}
	answer, err := a.search(ctx, index, object{"size": 0})
	if err == nil && answer.Get("_shards.total").Int() == 0 {
		err = fmt.Errorf("searches pass over the index %s, as they do when it is frozen; unfreeze it", index)
	}
	return 0, err
}

// ReadForeign is Read for any index.
func (a *Archive) ReadForeign(ctx context.Context, index string, filter Filter, visit func([]Hit) error) error {
	return a.Read(ctx, Part{Index: index, filter: filter, page: foreignPage}, visit)
}

// ForeignIDs says which of up to 10,000 _ids an index has.
func (a *Archive) ForeignIDs(ctx context.Context, index string, ids []string) (map[string]bool, error) {
	answer, err := a.search(ctx, index, object{"size": maxHits, "query": Terms("_id", ids...), "_source": false})
	hits, _ := hitsOf(answer)
	present := make(map[string]bool, len(hits))
	for _, hit := range hits {
		present[hit.ID] = true
	}
	return present, err
}
