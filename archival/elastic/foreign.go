package elastic

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/elastic/go-elasticsearch/v8/esapi"
	"github.com/tidwall/gjson"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/config"
)

// foreignPageSize is small, because nothing says how large another program's documents are.
const foreignPageSize = 1000

// A ForeignCluster reads the indices that another program wrote. It is safe for concurrent use.
type ForeignCluster struct {
	client *Archive // used only to send requests; its prefix means nothing
}

var _ archival.ForeignCluster = (*ForeignCluster)(nil)

// ConnectForeign checks that the cluster answers, as Connect does.
func ConnectForeign(ctx context.Context, settings config.Elasticsearch) (*ForeignCluster, error) {
	client, err := Connect(ctx, settings)
	if err != nil {
		return nil, err
	}
	return &ForeignCluster{client: client}, nil
}

// Close drops the idle connections.
func (c *ForeignCluster) Close() { c.client.Close() }

// Indices describes the indices behind a name, an alias or a pattern.
func (c *ForeignCluster) Indices(ctx context.Context, pattern string) ([]archival.ForeignIndex, error) {
	answer, err := c.client.call(ctx, func() esapi.Request {
		// A closed index is listed so that reading it fails later. Otherwise it would be passed over in silence.
		return esapi.IndicesGetMappingRequest{Index: []string{pattern}, ExpandWildcards: "open,closed"}
	})
	if err != nil && !isMissingIndex(err) {
		return nil, fmt.Errorf("look for %s: %w", pattern, err)
	}
	var indices []archival.ForeignIndex
	for name, described := range answer.Map() {
		mapping := c.client.Server.untyped(described.Get("mappings"))
		index := archival.ForeignIndex{Name: name, Ours: mapping.Get("_meta.coldgraph_format").Exists()}
		mapping.Get("properties").ForEach(func(field, _ gjson.Result) bool {
			index.Fields = append(index.Fields, field.Str)
			return true
		})
		indices = append(indices, index)
	}
	slices.SortFunc(indices, func(a, b archival.ForeignIndex) int { return strings.Compare(a.Name, b.Name) })
	return indices, nil
}

// SequenceLimit returns a number above the sequence number of every document of an index, or zero if it is empty.
func (c *ForeignCluster) SequenceLimit(ctx context.Context, index string) (int64, error) {
	limits, err := c.client.sequenceLimits(ctx, index)
	if err != nil {
		return 0, err
	}
	if limits[index] > 0 {
		return limits[index], nil
	}
	// A frozen index looks empty too, but none of its shards takes part in a search.
	answer, err := c.client.search(ctx, index, object{"size": 0})
	if err != nil {
		return 0, err
	}
	if answer.Get("_shards.total").Int() == 0 {
		return 0, fmt.Errorf("searches pass over the index %s, as they do when it is frozen; unfreeze it", index)
	}
	return 0, nil
}

// ReadIndex reads a whole index.
func (c *ForeignCluster) ReadIndex(
	ctx context.Context, index string, start func(), visit func([]archival.RawDocument) error,
) error {
	return c.read(ctx, index, and(), start, visit)
}

// ReadChunk reads the documents of an index that have their sequence numbers in a range.
func (c *ForeignCluster) ReadChunk(
	ctx context.Context, index string, sequence archival.SequenceRange,
	start func(), visit func([]archival.RawDocument) error,
) error {
	return c.read(ctx, index, inSequenceRange(sequence), start, visit)
}

func (c *ForeignCluster) read(
	ctx context.Context, index string, filter queryFilter, start func(), visit func([]archival.RawDocument) error,
) error {
	readFromStart := func(ctx context.Context, chunk scanChunk, visit func([]archival.RawDocument) error) error {
		start()
		return c.client.readRaw(ctx, chunk, visit)
	}
	return readWithRetry(ctx, scanChunk{index: index, filter: filter, pageSize: foreignPageSize}, readFromStart, visit)
}

// ExistingIDs says which of these _ids an index has.
func (c *ForeignCluster) ExistingIDs(ctx context.Context, index string, ids []string) (map[string]bool, error) {
	query := object{"size": archival.MaxForeignIDs, "query": terms("_id", ids...), "_source": false}
	answer, err := c.client.search(ctx, index, query)
	if err != nil {
		return nil, err
	}
	hits, _ := hitsOf(answer)
	existing := make(map[string]bool, len(hits))
	for _, hit := range hits {
		existing[hit.id] = true
	}
	return existing, nil
}
