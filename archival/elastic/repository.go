package elastic

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

// The types of error that only the snapshot APIs name.
const (
	concurrentSnapshotException = "concurrent_snapshot_execution_exception"
	repositoryMissingException  = "repository_missing_exception"
	snapshotInProgressException = "snapshot_in_progress_exception"
	snapshotMissingException    = "snapshot_missing_exception"
)

// A repository is one of the server's snapshot repositories. It uses only what Elasticsearch 6.8 has, so a snapshot
// carries no metadata, and its name says whose it is.
type repository struct {
	archive *Archive
	name    string
}

// Repository gives access to the snapshot repository of this name.
func (a *Archive) Repository(name string) archival.Repository {
	return repository{archive: a, name: name}
}

func (r repository) path(parts ...string) string {
	return strings.Join(append([]string{"_snapshot", url.PathEscape(r.name)}, parts...), "/")
}

// call is Archive.call for the snapshot APIs. Those answer 500 for a storage that is broken, which waiting does not
// mend, and 503 beside another snapshot, which may take far longer than an outage.
func (r repository) call(ctx context.Context, method, path string, body object) (answer gjson.Result, err error) {
	err = withRetries(ctx, func() error {
		request := rawRequest{method: method, path: path}
		if body != nil {
			request.body = jsonBody(body)
		}
		answer, err = r.archive.once(ctx, request)
		return r.explain(err)
	})
	return answer, err
}

func (r repository) explain(err error) error {
	refused, ok := errors.AsType[*HTTPError](err)
	switch {
	case !ok:
		return err
	case refused.Type == concurrentSnapshotException || refused.Type == snapshotInProgressException:
		return archival.ErrRepositoryBusy
	case refused.Type == repositoryMissingException:
		return usererror.New(fmt.Sprintf("Elasticsearch has no snapshot repository named %s", r.name),
			"register it with PUT _snapshot/"+r.name+", or correct backup.repository")
	case refused.Status == http.StatusInternalServerError && refused.Type != "":
		return usererror.New(fmt.Sprintf("the repository %s failed (%s: %.300s)", r.name, refused.Type, refused.Reason),
			"check its storage with POST _snapshot/"+r.name+"/_verify")
	}
	return err
}

// CheckWritable goes by the repository's definition. A storage that is broken shows only when a backup is taken.
func (r repository) CheckWritable(ctx context.Context) error {
	answer, err := r.call(ctx, http.MethodGet, r.path(), nil)
	if err != nil {
		return err
	}
	definition := answer.Get(gjson.Escape(r.name))
	switch kind := definition.Get("type").Str; {
	case kind == "source":
		return usererror.New("the repository "+r.name+" keeps only _source, and what comes back from it is no archive",
			"set backup.repository to one of another type")
	case kind == "url" || definition.Get("settings.readonly").Bool():
		return usererror.New("the repository "+r.name+" is read-only",
			"register it without readonly once no other cluster writes to it, or correct backup.repository")
	}
	return nil
}

// List fails if one of the snapshots cannot be read, since that might be the newest.
func (r repository) List(ctx context.Context, namePrefix string) ([]archival.Backup, error) {
	pattern := namePrefix + "*"
	answer, err := r.call(ctx, http.MethodGet, r.path(pattern), nil)
	if refused, ok := errors.AsType[*HTTPError](err); ok && refused.Type == snapshotMissingException {
		if strings.Contains(refused.Reason, pattern) { // That is how Elasticsearch 6.8 says that nothing matches.
			return nil, nil
		}
	}
	if err != nil {
		return nil, err
	}
	var backups []archival.Backup
	for _, snapshot := range answer.Get("snapshots").Array() {
		backups = append(backups, backupOf(snapshot))
	}
	return backups, nil
}

func backupOf(snapshot gjson.Result) archival.Backup {
	backup := archival.Backup{
		Name:    snapshot.Get("snapshot").Str,
		Started: time.UnixMilli(snapshot.Get("start_time_in_millis").Int()).UTC(),
	}
	for _, index := range snapshot.Get("indices").Array() {
		backup.Indices = append(backup.Indices, index.Str)
	}
	slices.Sort(backup.Indices)

	shards := snapshot.Get("shards")
	hasEveryShard := shards.Get("total").Int() > 0 && shards.Get("successful").Int() == shards.Get("total").Int()
	switch state := snapshot.Get("state").Str; {
	case state == "IN_PROGRESS":
		backup.State = archival.BackupRunning
	case state == "SUCCESS" && hasEveryShard:
		backup.State = archival.BackupFinished
	default:
		backup.State = archival.BackupFailed
		reason := cmp.Or(snapshot.Get("failures.0.reason").Str, snapshot.Get("reason").Str, "no reason is given")
		backup.Failure = fmt.Sprintf("%s: %.300s", state, strings.Join(strings.Fields(reason), " "))
	}
	return backup
}

// Begin has the server refuse the snapshot if one of the indices is missing, closed or red.
func (r repository) Begin(ctx context.Context, name string, indices []string) error {
	body := object{"indices": indices, "include_global_state": false, "ignore_unavailable": false, "partial": false}
	_, err := r.call(ctx, http.MethodPut, r.path(name), body)
	if !hasStatus(err, http.StatusBadRequest) {
		return err
	}
	// An earlier attempt may have begun it, and only the answer was lost.
	if begun, listErr := r.List(ctx, name); listErr == nil && len(begun) > 0 {
		return nil
	}
	return err
}

// Delete removes a snapshot.
func (r repository) Delete(ctx context.Context, name string) error {
	_, err := r.call(ctx, http.MethodDelete, r.path(name), nil)
	if hasType(err, snapshotMissingException) {
		return nil
	}
	return err
}
