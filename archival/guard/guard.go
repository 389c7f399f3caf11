// Package guard holds the checks that may refuse a purge: too recent a cutoff, too large a share of the graph, too few
// privileges, and a hazard to the archive's indices. Package reconcile has those on the store and on the marker,
// and package backup the one on the repository.
package guard

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/config/when"
)

// The names of the guards, as JSON gives them.
const (
	Store      = "store"
	Marker     = "marker"
	Privileges = "privileges"
	Indices    = archival.IndicesGuard
	Backup     = "backup"
	MinAge     = "min_age"
	Percent    = "max_delete_percent"
)

// A Result is what a guard says. If it does not pass, its reason says what would.
type Result struct {
	Guard  string `json:"guard"`
	Passes bool   `json:"passes"`
	Reason string `json:"reason"`

	cause, hint string // the two parts of the Reason for a refusal
	unusable    bool   // an index cannot even take a copy
}

// Pass is the result of a guard that has no objection.
func Pass(guard, reason string) Result { return Result{Guard: guard, Passes: true, Reason: reason} }

// Refuse is the result of a guard that objects. The hint says what would pass.
func Refuse(guard, cause, hint string) Result {
	result := Result{Guard: guard, cause: cause, hint: hint}
	result.Reason = result.Refusal().Error()
	return result
}

// Refusal returns nil if the guard passes, and otherwise an *archival.Refusal. So the zero Result refuses.
func (r Result) Refusal() error {
	if r.Passes {
		return nil
	}
	return &archival.Refusal{Guard: r.Guard, Cause: r.cause, Hint: r.hint}
}

// RefusesCopy reports whether the guard stops a run before any write, and not only its purge.
func (r Result) RefusesCopy() bool {
	return !r.Passes && (r.Guard == Store || r.Guard == Marker || r.unusable)
}

// FirstRefusal returns the Refusal of the first result that has one, or nil.
func FirstRefusal(results ...Result) error {
	for _, result := range results {
		if !result.Passes {
			return result.Refusal()
		}
	}
	return nil
}

// CheckAge refuses a cutoff that is more recent than minAge.
func CheckAge(cutoff time.Time, minAge when.Age, zone *time.Location) Result {
	newestAllowed := minAge.Before(time.Now().In(zone))
	if cutoff.After(newestAllowed) {
		cause := fmt.Sprintf("the cutoff, %s, is more recent than archive.min_age (%s) allows for deleting",
			when.Describe(cutoff, zone), minAge)
		return Refuse(MinAge, cause, fmt.Sprintf("use --older-than %s or more, or lower archive.min_age", minAge))
	}
	return Pass(MinAge, fmt.Sprintf("the cutoff is at least %s ago", minAge))
}

// ReadRights asks the source what the login may do, as neo4jdb.Database.Rights does.
type ReadRights func(context.Context) (neo4jdb.Rights, error)

// CheckPrivileges refuses a login that could delete what it cannot see, or that could not protect the application's
// writers.
func CheckPrivileges(ctx context.Context, read ReadRights) (Result, error) {
	rights, err := read(ctx)
	if ctx.Err() != nil || neo4jdb.Failed(err, neo4jdb.Unreachable) {
		return Result{}, cmp.Or(context.Cause(ctx), err)
	}
	if err != nil {
		cause := fmt.Sprintf("the login's privileges cannot be read, so it might delete what it cannot see: %v", err)
		return Refuse(Privileges, cause, "use a login that may run SHOW USER PRIVILEGES"), nil
	}
	if obstacles := rights.PurgeObstacles(); len(obstacles) > 0 {
		// Each obstacle has its own hint.
		return Refuse(Privileges, "this login must not delete: "+strings.Join(obstacles, "; "), ""), nil
	}
	return Pass(Privileges, "the login sees all that it would delete"), nil
}

// CheckIndices refuses while a policy or a setting could delete or alter an index of the archive, and if a template is
// in the way of an index that the archive lacks. The planned keys are those for which the run is known to write.
func CheckIndices(ctx context.Context, archive archival.Safeguards, planned ...format.IndexKey) (Result, error) {
	hazards, err := archive.Hazards(ctx, planned)
	if err != nil {
		return Result{}, err
	}
	if len(hazards) == 0 || hazards[0].Severity < archival.Endangers {
		return Pass(Indices, "no policy, setting or template can delete or alter the archive"), nil
	}
	worst := hazards[0]
	result := Refuse(Indices, worst.Problem(), worst.Hint)
	result.unusable = worst.Severity == archival.Unusable
	return result, nil
}
