package elastic

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/elastic/go-elasticsearch/v8/esapi"
	"github.com/tidwall/gjson"

	"github.com/coldgraph/coldgraph/archival/format"
)

// A StoredReceipt is a receipt that has not been decoded.
type StoredReceipt Hit

// Counts says at little cost whose receipt it is, and how much it lists.
func (r StoredReceipt) Counts() (run format.RunID, nodes, relationships int64) {
	// The _id names the run even if the body is beyond reading.
	name, _, _ := strings.Cut(r.ID, "-")
	run, _ = format.ParseRunID(name)
	return run, gjson.Get(r.Source, "body.nodes.#").Int(), gjson.Get(r.Source, "body.relationships.#").Int()
}

// Receipt decodes it.
func (r StoredReceipt) Receipt() (*format.Receipt, error) { return parseReceipt(r.ID, r.Source) }

// ReadReceipts passes visit every receipt. After a Transient error the caller may start over.
func (a *Archive) ReadReceipts(ctx context.Context, visit func(StoredReceipt) error) error {
	err := a.scroll(ctx, a.Names().Receipts(), object{"size": receiptsPerPage}, func(hits []Hit) error {
		for _, hit := range hits {
			if err := visit(StoredReceipt(hit)); err != nil {
				return err
			}
		}
		return nil
	})
	if isMissingIndex(err) {
		return nil
	}
	return err
}

// A Condition is the state of an index that the archive has or should have.
type Condition struct {
	Index   string
	Deleted bool
	// Unavailable is set if the index is closed, or has a shard without a live copy.
	Unavailable bool
	// Outside is set if the index is there, and no alias of the archive leads to it. Documents then counts them.
	Outside   bool
	Documents int64
}

// Conditions looks at the state and receipts indices, and at each entity index that the archive has ever had.
// It returns none if there is no such archive.
func (a *Archive) Conditions(ctx context.Context) ([]Condition, error) {
	listed, err := a.listIndices(ctx)
	if err != nil {
		return nil, err
	}
	names := []string{a.Names().State(), a.Names().Receipts()}
	if state, exists := listed[a.Names().State()]; exists && state.Unavailable {
		return []Condition{state}, nil
	}
	// An index enters the ledger last, so one that a run is creating is in no list or in all that follow.
	var ledger []string
	if _, err := a.Load(ctx, ledgerID, &ledger); err != nil {
		return nil, err
	}
	aliased, err := a.Indices(ctx)
	if err == nil {
		listed, err = a.listIndices(ctx)
	}
	if err != nil {
		return nil, err
	}
	if _, exists := listed[a.Names().State()]; !exists && len(aliased) == 0 {
		return nil, nil
	}
	inside := slices.Clone(names)
	for _, index := range aliased {
		inside = append(inside, index.Name)
	}
	var conditions []Condition
	for _, name := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(inside, ledger)))) {
		condition, exists := listed[name]
		condition.Index, condition.Deleted, condition.Outside = name, !exists, exists && !slices.Contains(inside, name)
		if condition.Outside && !condition.Unavailable {
			if condition.Documents, err = a.countAll(ctx, name); err != nil {
				return nil, err
			}
		}
		conditions = append(conditions, condition)
	}
	return conditions, nil
}

func (a *Archive) countAll(ctx context.Context, index string) (int64, error) {
	if err := a.refresh(ctx, index); err != nil {
		return 0, err
	}
	answer, err := a.search(ctx, index, object{"size": 0})
	return answer.Get("hits.total").Int(), err
}

// listIndices may include those of an archive whose prefix begins with ours.
func (a *Archive) listIndices(ctx context.Context) (map[string]Condition, error) {
	answer, err := a.call(ctx, func() esapi.Request {
		return esapi.CatIndicesRequest{Index: []string{string(a.Names()) + "-*"}, Format: "json", H: []string{"index", "health", "status"}}
	})
	if err != nil {
		return nil, fmt.Errorf("list the archive's indices: %w", err)
	}
	listed := map[string]Condition{}
	for _, row := range answer.Array() {
		name := ownName(row.Get("index").Str)
		listed[name] = Condition{Index: name, Unavailable: row.Get("health").Str == "red" || row.Get("status").Str != "open"}
	}
	return listed, nil
}
