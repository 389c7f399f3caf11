package elastic

import (
	"context"
	"fmt"

	"github.com/elastic/go-elasticsearch/v8/esapi"
	"github.com/go-json-experiment/json"
	"github.com/tidwall/gjson"

	"github.com/coldgraph/coldgraph/archival/format"
)

// receiptsPerPage is small, because one receipt lists a whole batch of entities.
const receiptsPerPage = 20

// AddReceipt stores a receipt. Doing so twice is harmless: the first one stands.
func (a *Archive) AddReceipt(ctx context.Context, receipt *format.Receipt) error {
	err := a.storeReceipt(ctx, receipt, "create")
	if err != nil && !hasType(err, versionConflictException) {
		return fmt.Errorf("store a receipt: %w", err)
	}
	return nil
}

// ReplaceReceipt stores a receipt in place of that of the same batch.
func (a *Archive) ReplaceReceipt(ctx context.Context, receipt *format.Receipt) error {
	if err := a.storeReceipt(ctx, receipt, "index"); err != nil {
		return fmt.Errorf("replace a receipt: %w", err)
	}
	return nil
}

func (a *Archive) storeReceipt(ctx context.Context, receipt *format.Receipt, operation string) error {
	document := map[fieldName]any{
		fieldRun:               int64(receipt.Run),
		fieldNodeIDs:           format.IDsOf(receipt.Nodes),
		fieldRelationshipIDs:   format.IDsOf(receipt.Relationships),
		fieldNodeCount:         int64(len(receipt.Nodes)) + receipt.RemovedNodes,
		fieldRelationshipCount: int64(len(receipt.Relationships)) + receipt.RemovedRelationships,
		"body":                 receipt,
	}
	_, err := a.call(ctx, func() esapi.Request {
		return esapi.IndexRequest{
			Index:      a.Names().Receipts(),
			DocumentID: receiptID(receipt.Run, receipt.Batch),
			OpType:     operation,
			Body:       jsonBody(document),
		}
	})
	return err
}

// Receipt returns one batch's receipt in real time, or nil.
func (a *Archive) Receipt(ctx context.Context, run format.RunID, batch int64) (*format.Receipt, error) {
	id := receiptID(run, batch)
	source, etag, err := a.get(ctx, a.Names().Receipts(), id)
	if err != nil || !etag.Exists() {
		return nil, err
	}
	return parseReceipt(id, source.Raw)
}

// EachReceiptOf visits the receipts of one run.
func (a *Archive) EachReceiptOf(ctx context.Context, run format.RunID, visit func(*format.Receipt) error) error {
	return a.eachReceipt(ctx, writtenBy(run), visit)
}

// EachReceiptSince visits the receipts of this run and of later ones.
func (a *Archive) EachReceiptSince(ctx context.Context, run format.RunID, visit func(*format.Receipt) error) error {
	return a.eachReceipt(ctx, writtenSince(run), visit)
}

// EachReceiptBetween visits the receipts of the runs after one and through another.
func (a *Archive) EachReceiptBetween(
	ctx context.Context, after, through format.RunID, visit func(*format.Receipt) error,
) error {
	return a.eachReceipt(ctx, writtenBetween(after, through), visit)
}

// CountReceipts counts the receipts of the runs after one and through another.
func (a *Archive) CountReceipts(ctx context.Context, after, through format.RunID) (int64, error) {
	return a.countIn(ctx, a.Names().Receipts(), writtenBetween(after, through))
}

// EachReceiptListing visits the receipts that list one of these Neo4j ids, of the run since and of later ones.
func (a *Archive) EachReceiptListing(
	ctx context.Context, kind format.Kind, ids []int64, since format.RunID, visit func(*format.Receipt) error,
) error {
	return a.eachReceipt(ctx, and(writtenSince(since), receiptsListing(kind, ids...)), visit)
}

// Purged maps those of the versions that a receipt lists to the last run that deleted them.
func (a *Archive) Purged(ctx context.Context, versions []format.Header) (map[format.Ref]format.RunID, error) {
	purged := map[format.Ref]format.RunID{}
	if len(versions) == 0 {
		return purged, nil
	}
	kind := versions[0].Kind
	wanted := make(map[format.Ref]bool, len(versions))
	ids := make([]int64, len(versions))
	oldest := versions[0].Run // No earlier receipt can list one of them.
	for i, version := range versions {
		oldest = min(oldest, version.Run)
		wanted[version.Ref()] = true
		ids[i] = version.Source.ID
	}
	err := a.EachReceiptListing(ctx, kind, ids, oldest, func(receipt *format.Receipt) error {
		for _, ref := range receipt.Refs(kind) {
			if wanted[ref] {
				purged[ref] = max(purged[ref], receipt.Run)
			}
		}
		return nil
	})
	return purged, err
}

// receiptsListing selects the receipts that list an entity of this kind under one of these Neo4j ids.
func receiptsListing(kind format.Kind, ids ...int64) queryFilter {
	return terms(listedIDsField(kind), ids...)
}

func listedIDsField(kind format.Kind) fieldName {
	if kind == format.KindRelationship {
		return fieldRelationshipIDs
	}
	return fieldNodeIDs
}

// eachReceipt starts over after a passing failure, and then skips the receipts that it has visited.
func (a *Archive) eachReceipt(ctx context.Context, filter queryFilter, visit func(*format.Receipt) error) error {
	visited := map[format.Marker]bool{}
	visitOnce := func(receipt *format.Receipt) error {
		if visited[receipt.Position()] {
			return nil
		}
		if err := visit(receipt); err != nil {
			return err
		}
		visited[receipt.Position()] = true
		return nil
	}
	return withRetries(ctx, func() error { return a.scrollReceipts(ctx, filter, visitOnce) })
}

// scrollReceipts passes visit each receipt that filter selects. It does not retry.
func (a *Archive) scrollReceipts(ctx context.Context, filter queryFilter, visit func(*format.Receipt) error) error {
	query := object{"size": receiptsPerPage, "query": filter}
	err := a.scrollEachReceipt(ctx, query, func(hit searchHit) error {
		receipt, err := parseReceipt(hit.id, hit.source)
		if err != nil {
			return err
		}
		return visit(receipt)
	})
	if isMissingIndex(err) {
		return nil
	}
	return err
}

func receiptID(run format.RunID, batch int64) string {
	return format.Marker{Run: run, Batch: batch}.String()
}

func parseReceipt(id, source string) (*format.Receipt, error) {
	var receipt format.Receipt
	if err := json.Unmarshal([]byte(gjson.Get(source, "body").Raw), &receipt); err != nil {
		return nil, fmt.Errorf("read the receipt %s: %w", id, err)
	}
	return &receipt, nil
}
