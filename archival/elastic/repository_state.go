package elastic

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/elastic/go-elasticsearch/v8/esapi"
	"github.com/tidwall/gjson"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

// backedUpSuffix makes the prefix under which the state index of a backup is read. No archive's prefix can have an @,
// and the archive's role covers the name.
const backedUpSuffix = "-@backup"

var errBackupIsReadOnly = errors.New("the records of a backup cannot be changed")

// A backedUpState reads a state index that was restored under its temporary name.
type backedUpState struct {
	archival.State // of from
	from, to       *Archive
}

// backedUp is an archive that has only the temporary index, and shares this one's connections.
func (a *Archive) backedUp() *Archive {
	settings := a.settings
	settings.Prefix += backedUpSuffix
	return &Archive{Server: a.Server, settings: settings, transport: a.transport, pool: a.pool}
}

// OpenState refuses a backup of a newer format.
func (r repository) OpenState(ctx context.Context, backup archival.Backup) (archival.BackedUpState, error) {
	a := r.archive
	at := slices.Index(ownNames(backup.Indices), a.Names().State())
	if at < 0 {
		return nil, usererror.New("the backup "+backup.Name+" lacks the index "+a.Names().State(), "name another")
	}
	from := a.backedUp()
	temporary := []string{from.Names().State()}
	renaming := object{"rename_pattern": ".+", "rename_replacement": temporary[0]}
	if err := r.replaceIndices(ctx, backup.Name, backup.Indices[at:at+1], temporary, renaming); err != nil {
		return nil, err
	}
	if err := a.requireRecovered(ctx, temporary, func(_, _ int64) {}); err != nil {
		return nil, err
	}
	if _, err := a.readMetas(ctx, temporary[0]); err != nil {
		return nil, err
	}
	return backedUpState{State: from, from: from, to: a}, nil
}

// CloseState deletes the temporary index.
func (r repository) CloseState(ctx context.Context) error {
	return r.deleteIndex(ctx, r.archive.backedUp().Names().State())
}

func (backedUpState) Prepare(context.Context) error { return errBackupIsReadOnly }

func (backedUpState) Save(context.Context, archival.Record, archival.ETag) (archival.ETag, error) {
	return archival.ETag{}, errBackupIsReadOnly
}

// CopyRecords begins anew after a passing failure, which is harmless.
func (s backedUpState) CopyRecords(ctx context.Context, choose func(id string) archival.CopyMode) error {
	const recordsPerPage = 200
	query := object{"size": recordsPerPage, "query": and()}
	err := withRetries(ctx, func() error {
		return s.from.scroll(ctx, s.from.Names().State(), query, func(hits []searchHit) error {
			return s.send(ctx, s.bulkOf(hits, choose))
		})
	})
	if err != nil {
		return usererror.Wrap("bring back the archive's records", err)
	}
	return s.to.refresh(ctx, s.to.Names().State())
}

func (s backedUpState) bulkOf(hits []searchHit, choose func(id string) archival.CopyMode) string {
	actions := map[archival.CopyMode]string{archival.CopyAlways: "index", archival.CopyIfAbsent: "create"}
	var bulk strings.Builder
	for _, hit := range hits {
		action, isWanted := actions[choose(hit.id)]
		if !isWanted {
			continue
		}
		id, _ := json.Marshal(hit.id)                 // A string cannot fail.
		oneLine := gjson.Get(hit.source, "@ugly").Raw // Someone may have edited the record by hand.
		bulk.WriteString(s.to.Server.bulkAction(action) + s.to.Names().State() + `","_id":` + string(id) + "}}\n")
		bulk.WriteString(oneLine + "\n")
	}
	return bulk.String()
}

func (s backedUpState) send(ctx context.Context, bulk string) error {
	if bulk == "" {
		return nil
	}
	answer, err := s.to.once(ctx, esapi.BulkRequest{Body: strings.NewReader(bulk)})
	if err != nil {
		return err
	}
	for _, item := range answer.Get("items").Array() {
		outcome := item.Get("*")
		status := int(outcome.Get("status").Int())
		if outcome.Get("error").Exists() && status != http.StatusConflict {
			return s.to.decodeHTTPError(status, outcome.Get("error"))
		}
	}
	return nil
}
