package elastic

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/elastic/go-elasticsearch/v8/esapi"
	"github.com/tidwall/gjson"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/internal/sleep"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

const recoveryPause = 100 * time.Millisecond

// RestoreIndices restores no alias from the snapshot. A plain one may mean something else in this cluster, and without
// any, no other tool reads an index that is half back.
func (r repository) RestoreIndices(
	ctx context.Context, backup archival.Backup, progress func(done, total int64),
) error {
	a := r.archive
	indices := slices.DeleteFunc(slices.Clone(backup.Indices), func(index string) bool {
		return ownName(index) == a.Names().State() || ownName(index) == a.Names().AccessLog()
	})
	names := ownNames(indices)

	// The server goes on with a restore whose process was killed.
	earlier, err := a.awaitRecoveries(ctx, names, progress)
	if err != nil {
		return err
	}
	var lacking []string
	for i, name := range names {
		found, exists := earlier[name]
		// The receipts are always taken anew, since an empty index that Prepare has made looks whole too.
		if !exists || found.failure != "" || name == a.Names().Receipts() {
			lacking = append(lacking, indices[i])
		}
	}
	underOwnNames := object{"rename_pattern": upgradePrefix.String() + "(.+)", "rename_replacement": "$1"}
	if err := r.replaceIndices(ctx, backup.Name, lacking, ownNames(lacking), underOwnNames); err != nil {
		return err
	}
	if err := a.requireRecovered(ctx, names, progress); err != nil {
		return err
	}
	if err := r.mergeAccessLog(ctx, backup); err != nil {
		return err
	}
	return a.addAliases(ctx)
}

func ownNames(indices []string) []string {
	names := make([]string, len(indices))
	for i, index := range indices {
		names[i] = ownName(index)
	}
	return names
}

// replaceIndices deletes the targets, and begins to restore the indices, which renaming turns into the targets. It
// tries again if the server finds a target there: a running agent may create the receipts in between, and a request
// whose answer was lost has created them all.
func (r repository) replaceIndices(
	ctx context.Context, backup string, indices, targets []string, renaming object,
) error {
	const maxTries = 3
	body := with(renaming, object{"indices": indices, "include_global_state": false, "include_aliases": false})
	for try := 1; ; try++ {
		for _, target := range targets {
			if err := r.deleteIndex(ctx, target); err != nil {
				return err
			}
		}
		_, err := r.call(ctx, http.MethodPost, r.path(backup, "_restore"), body)
		if err == nil || try == maxTries {
			return err
		}
		present, lookErr := r.archive.readRecoveries(ctx, targets)
		if lookErr != nil || len(present) == 0 {
			return err
		}
	}
}

func (r repository) deleteIndex(ctx context.Context, name string) error {
	_, err := r.call(ctx, http.MethodDelete, url.PathEscape(name), nil)
	if isMissingIndex(err) {
		return nil
	}
	return err
}

// A recovery says how the primary shards of one index stand.
type recovery struct {
	shards, started int64
	failure         string // why a shard will not start
}

func recoveryOf(routing gjson.Result) (found recovery) {
	for _, copies := range routing.Get("shards").Map() {
		primary := copies.Get("#(primary==true)")
		state := primary.Get("state").Str
		unassigned := primary.Get("unassigned_info")
		status := unassigned.Get("allocation_status").Str
		found.shards++
		switch {
		case state == "STARTED" || state == "RELOCATING":
			found.started++
		case state == "UNASSIGNED" && (status == "deciders_no" || status == "no_valid_shard_copy"):
			found.failure = "no node takes one of its shards: " + unassigned.Get("details").Str
		}
	}
	return found
}

// readRecoveries describes those of the named indices that exist. Their names begin with the archive's prefix.
func (a *Archive) readRecoveries(ctx context.Context, names []string) (map[string]recovery, error) {
	answer, err := a.call(ctx, func() esapi.Request {
		return esapi.ClusterStateRequest{Metric: []string{"routing_table"}, Index: []string{a.pattern()}}
	})
	if err != nil {
		return nil, usererror.Wrap("look at the indices that are restored", err)
	}
	routings := answer.Get("routing_table.indices").Map()
	recoveries := map[string]recovery{}
	for _, name := range names {
		if routing, exists := routings[name]; exists {
			recoveries[name] = recoveryOf(routing)
		}
	}
	return recoveries, nil
}

// awaitRecoveries waits until each of the named indices is whole, has failed or is not there.
func (a *Archive) awaitRecoveries(
	ctx context.Context, names []string, progress func(done, total int64),
) (map[string]recovery, error) {
	for {
		recoveries, err := a.readRecoveries(ctx, names)
		if err != nil {
			return nil, err
		}
		var done, total int64
		isPending := false
		for _, found := range recoveries {
			done += found.started
			total += found.shards
			isPending = isPending || (found.started < found.shards && found.failure == "")
		}
		progress(done, total)
		if !isPending {
			return recoveries, nil
		}
		if err := sleep.For(ctx, recoveryPause); err != nil {
			return nil, err
		}
	}
}

// requireRecovered is awaitRecoveries, and fails unless each index is whole.
func (a *Archive) requireRecovered(ctx context.Context, names []string, progress func(done, total int64)) error {
	recoveries, err := a.awaitRecoveries(ctx, names, progress)
	if err != nil {
		return err
	}
	for _, name := range names {
		found, exists := recoveries[name]
		if !exists {
			return usererror.New("the index "+name+" was deleted while it was restored", "run the same command")
		}
		if found.failure != "" {
			return usererror.New(fmt.Sprintf("the index %s did not come back (%.300s)", name, found.failure),
				"GET _cluster/allocation/explain says more; mend that, and run the same command")
		}
	}
	return nil
}

// addAliases gives every index the aliases that it would get if it were created now.
func (a *Archive) addAliases(ctx context.Context) error {
	indices, err := a.describeIndices(ctx, a.pattern())
	if err != nil {
		return err
	}
	var actions []object
	for _, index := range indices {
		if index.spec.alias == "" {
			continue
		}
		actions = append(actions, object{"add": readOnlyAlias(index.name, index.spec.alias)})
		for _, name := range a.Names().Candidates(index.spec.key) {
			if name.Index != index.name {
				continue
			}
			if _, err := a.setUpSchemaAndAliases(ctx, index.spec.key, name); err != nil {
				return err
			}
		}
	}
	if len(actions) == 0 {
		return nil
	}
	_, err = a.call(ctx, func() esapi.Request {
		return esapi.IndicesUpdateAliasesRequest{Body: jsonBody(object{"actions": actions})}
	})
	return usererror.Wrap("give the restored indices their aliases", err)
}
