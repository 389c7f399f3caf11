// Package testarchive opens a real archive for a test, which then need not import the Elasticsearch adapter.
package testarchive

import (
	"context"
	"fmt"
	"testing"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/elastic"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/config"
)

// Open connects to the archive under a prefix, whose indices get one shard each. It writes nothing. It fails the test
// if the server does not answer, and closes the archive when the test ends.
func Open(t testing.TB, url, prefix string) archival.Archive {
	t.Helper()
	archive, err := Connect(t.Context(), t, config.Elasticsearch{URL: []string{url}, Prefix: prefix, Shards: 1})
	if err != nil {
		t.Fatal(err)
	}
	return archive
}

// Connect is Open for a test that has settings of its own, or that expects the server to be away at times.
func Connect(ctx context.Context, t testing.TB, settings config.Elasticsearch) (archival.Archive, error) {
	archive, err := elastic.Connect(ctx, settings)
	if err != nil {
		return nil, err
	}
	t.Cleanup(archive.Close)
	return archive, nil
}

// Documents returns every searchable document of a kind, and fails the test if one is damaged. Both kinds of node come
// together.
func Documents(t testing.TB, archive archival.Inspector, kind format.Kind) []format.Document {
	t.Helper()
	const wholeShare = 1
	sample, err := archive.PlanSample(t.Context(), kind, wholeShare)
	if err != nil {
		t.Fatal(err)
	}
	var documents []format.Document
	for _, chunk := range sample.Chunks {
		before := len(documents)
		startOver := func() { documents = documents[:before] }
		err := chunk.Read(t.Context(), startOver, func(page []archival.RawDocument) error {
			for _, raw := range page {
				document, err := format.ParseDocument(raw.ID, raw.Source)
				if err != nil {
					return fmt.Errorf("%s: %w", raw.Path(), err)
				}
				documents = append(documents, document)
			}
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	return documents
}
