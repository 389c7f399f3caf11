package elastic

import (
	"context"
	"encoding/json"
	"math"
	"time"

	"github.com/tidwall/gjson"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

// AppendToLog stores entries in one request.
func (a *Archive) AppendToLog(ctx context.Context, entries []archival.LogEntry) error {
	var bulk []byte
	for _, entry := range entries {
		document, err := json.Marshal(map[fieldName]any{
			"at":             entry.At.UnixMilli(),
			fieldLogOrder:    entry.At.UnixNano(),
			fieldLogUser:     entry.User,
			fieldLogAction:   entry.Action,
			fieldLogSnapshot: entry.Snapshot,
			"body":           entry.Body,
		})
		if err != nil {
			return err
		}
		bulk = a.appendWrite(bulk, "create", a.Names().AccessLog(), entry.ID, string(document))
	}
	if err := a.ensureAccessLog(ctx); err != nil {
		return err
	}
	err := withRetries(ctx, func() error { return a.sendSmallBulk(ctx, bulk) })
	return usererror.Wrap("write to the access log", err)
}

// ensureAccessLog looks for the index before every write. A user may delete it to begin anew, and the server would then
// create one without the mapping.
func (a *Archive) ensureAccessLog(ctx context.Context) error {
	spec := a.accessLogSpec()
	logs, err := a.readMetas(ctx, spec.name)
	if err != nil || logs[spec.name].Prefix == a.Names() {
		return err
	}
	states, err := a.readMetas(ctx, a.Names().State())
	if err != nil {
		return err
	}
	if len(states) == 0 {
		return archival.ErrNoArchive
	}
	return a.createIfAbsent(ctx, spec)
}

// ReadLog refreshes the index, which spares every write from doing so.
func (a *Archive) ReadLog(ctx context.Context, query archival.LogQuery) ([]json.RawMessage, error) {
	index := a.Names().AccessLog()
	if err := a.refresh(ctx, index); err != nil {
		return nil, err
	}
	filters := []queryFilter{between(fieldLogOrder, logOrder(query.Since, 0), logOrder(query.Before, math.MaxInt64))}
	wanted := map[fieldName]string{
		fieldLogUser:     query.User,
		fieldLogAction:   query.Action,
		fieldLogSnapshot: query.Snapshot,
	}
	for field, value := range wanted {
		if value != "" {
			filters = append(filters, terms(field, value))
		}
	}
	if query.ExceptAction != "" {
		filters = append(filters, not(terms(fieldLogAction, query.ExceptAction)))
	}
	newestFirst := map[fieldName]string{fieldLogOrder: "desc"}
	answer, err := a.search(ctx, index, object{"size": query.Limit, "query": and(filters...), "sort": newestFirst})
	if err != nil {
		return nil, usererror.Wrap("read the access log", err)
	}
	hits, _ := hitsOf(answer)
	bodies := make([]json.RawMessage, len(hits))
	for i, hit := range hits {
		bodies[i] = json.RawMessage(gjson.Get(hit.source, "body").Raw)
	}
	return bodies, nil
}

// logOrder returns a time as fieldLogOrder holds it, or open for the zero time. Unlike UnixNano, it does not overflow.
func logOrder(t time.Time, open int64) int64 {
	if t.IsZero() {
		return open
	}
	return int64(t.Sub(time.Unix(0, 0)))
}

// mergeAccessLog adds the entries of a backup's log to the archive's own, which may have later ones.
func (r repository) mergeAccessLog(ctx context.Context, backup archival.Backup) error {
	a := r.archive
	temporary := a.backedUp().Names().AccessLog()
	found, err := r.restoreAs(ctx, backup, a.Names().AccessLog(), temporary)
	if err != nil || !found {
		return err
	}
	if err := a.createIfAbsent(ctx, a.accessLogSpec()); err != nil {
		return err
	}
	ifAbsent := func(string) archival.CopyMode { return archival.CopyIfAbsent }
	if err := a.copyDocuments(ctx, temporary, a.Names().AccessLog(), ifAbsent); err != nil {
		return usererror.Wrap("bring back the access log", err)
	}
	return r.deleteIndex(ctx, temporary)
}
