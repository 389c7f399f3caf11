package elastic

import (
	"context"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
)

// EachRawReceipt passes visit every receipt. There are none if their index is missing.
func (a *Archive) EachRawReceipt(
	ctx context.Context, wantsBody func() bool, start func(), visit func(archival.RawReceipt) error,
) error {
	err := withRetries(ctx, func() error {
		start()
		if wantsBody == nil {
			return a.scrollWholeReceipts(ctx, and(), visit)
		}
		if err := a.scrollReceiptCounts(ctx, wantsBody, visit); err != nil {
			return err
		}
		// Those of format 1 have their counts only in the body.
		return a.scrollWholeReceipts(ctx, not(has(fieldNodeCount)), func(receipt archival.RawReceipt) error {
			if !wantsBody() {
				receipt.Decode = nil
			}
			return visit(receipt)
		})
	})
	if isMissingIndex(err) {
		return nil
	}
	return err
}

func (a *Archive) scrollWholeReceipts(
	ctx context.Context, filter queryFilter, visit func(archival.RawReceipt) error,
) error {
	return a.scrollEachReceipt(ctx, object{"size": receiptsPerPage, "query": filter}, func(hit searchHit) error {
		return visit(rawReceipt(hit.id, hit.source))
	})
}

// scrollReceiptCounts reads the counts from doc values, and fetches only the receipts whose bodies are wanted.
func (a *Archive) scrollReceiptCounts(
	ctx context.Context, wantsBody func() bool, visit func(archival.RawReceipt) error,
) error {
	const perPage = 200 // Checking those that are wanted must not outlast the scroll.
	query := object{
		"size":            perPage,
		"query":           has(fieldNodeCount),
		"_source":         false,
		"docvalue_fields": []fieldName{fieldNodeCount, fieldRelationshipCount},
	}
	return a.scrollEachReceipt(ctx, query, func(hit searchHit) error {
		if wantsBody() {
			source, _, err := a.get(ctx, a.Names().Receipts(), hit.id)
			if err != nil {
				return err
			}
			return visit(rawReceipt(hit.id, source.Raw))
		}
		listed := archival.DocumentCounts{
			Nodes:         gjson.Get(hit.fields, string(fieldNodeCount)+".0").Int(),
			Relationships: gjson.Get(hit.fields, string(fieldRelationshipCount)+".0").Int(),
		}
		return visit(archival.RawReceipt{ID: hit.id, Run: runOfReceipt(hit.id), Listed: listed})
	})
}

func (a *Archive) scrollEachReceipt(ctx context.Context, query object, visit func(searchHit) error) error {
	return a.scroll(ctx, a.Names().Receipts(), query, func(hits []searchHit) error {
		for _, hit := range hits {
			if err := visit(hit); err != nil {
				return err
			}
		}
		return nil
	})
}

// runOfReceipt goes by the _id, which names the run even if the body cannot be read. A malformed one gives zero.
func runOfReceipt(id string) format.RunID {
	runName, _, _ := strings.Cut(id, "-")
	run, _ := format.ParseRunID(runName)
	return run
}

func rawReceipt(id, source string) archival.RawReceipt {
	return archival.RawReceipt{
		ID:  id,
		Run: runOfReceipt(id),
		Listed: archival.DocumentCounts{
			Nodes: gjson.Get(source, "body.nodes.#").Int() + gjson.Get(source, "body.removed_nodes").Int(),
			Relationships: gjson.Get(source, "body.relationships.#").Int() +
				gjson.Get(source, "body.removed_relationships").Int(),
		},
		Decode: func() (*format.Receipt, error) { return parseReceipt(id, source) },
	}
}
