package snapshot

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/audit"
	"github.com/coldgraph/coldgraph/archival/rangeread"
	"github.com/coldgraph/coldgraph/config"
)

const wakeTimeout = 5 * time.Second

// A Service takes requests about snapshots. It only changes records, and does not wait for an agent to act on them. It
// is safe for concurrent use.
type Service struct {
	Archive  archival.Archive
	Settings config.Snapshots
	Zone     *time.Location
	// Site says where the gateway is, for the links of a snapshot.
	Site config.UI
	// Caller owns what the service creates, and is named in the access log.
	Caller Caller
	// Wake, if set, tells the agents that a record has changed. A failure is only logged, since agents also poll.
	Wake func(ctx context.Context, name string) error
}

func (s *Service) store() RecordStore { return RecordStore{State: s.Archive} }

// Query returns what a request selects, with its subjects resolved. That tells whether the archive has a subject, so
// the access log gets an entry for it.
func (s *Service) Query(ctx context.Context, request Request) (rangeread.Query, error) {
	query, err := s.queryOf(ctx, request)
	if len(request.Subjects) > 0 {
		s.note(ctx, audit.Find, "", "for an estimate of "+query.Describe(s.Zone), err)
	}
	return query, err
}

func (s *Service) queryOf(ctx context.Context, request Request) (rangeread.Query, error) {
	query, err := request.Query(s.Zone)
	if err != nil {
		return rangeread.Query{}, err
	}
	return s.resolve(ctx, query)
}

// resolve puts entities in place of a query's keys, so that no record holds a key.
func (s *Service) resolve(ctx context.Context, query rangeread.Query) (rangeread.Query, error) {
	query, err := query.Resolve(ctx, s.Archive)
	return query, refuseSubject(err)
}

// Estimate foresees the counts of a snapshot of what Query has returned.
func (s *Service) Estimate(ctx context.Context, query rangeread.Query) (rangeread.Counts, error) {
	counts, err := rangeread.Estimate(ctx, s.Archive, query)
	return counts, refuseSubject(err)
}

// Get returns a snapshot, with its password if the caller may see that.
func (s *Service) Get(ctx context.Context, name string) (Snapshot, error) {
	record, err := s.load(ctx, name)
	if err != nil {
		return Snapshot{}, err
	}
	return s.view(record), nil
}

// load fails with ErrNotFound for a name that has no record.
func (s *Service) load(ctx context.Context, name string) (*Record, error) {
	if !IsValidName(name) {
		return nil, notFound(name)
	}
	record, err := s.store().Load(ctx, name)
	if err == nil && !record.exists() {
		return nil, notFound(name)
	}
	return record, err
}

// List returns the snapshots without their passwords, newest request first. It leaves out those that ended long ago.
func (s *Service) List(ctx context.Context) ([]Snapshot, error) {
	records, err := s.store().listRecent(ctx)
	return s.listOf(records), err
}

// ListSuperseded returns the latest snapshots whose names have been used again. No other method finds them.
func (s *Service) ListSuperseded(ctx context.Context) ([]Snapshot, error) {
	records, err := s.store().listSuperseded(ctx)
	return s.listOf(records), err
}

func (s *Service) listOf(records []*Record) []Snapshot {
	snapshots := make([]Snapshot, len(records))
	for i, record := range records {
		snapshots[i] = s.view(record)
		snapshots[i].Password = ""
		snapshots[i].hidesPassword = true
	}
	return snapshots
}

// Extend keeps a snapshot for at least retain from now.
func (s *Service) Extend(ctx context.Context, name, retain string) (Snapshot, error) {
	age, err := s.parseRetain(retain)
	if err != nil {
		s.note(ctx, audit.Extend, name, "", err)
		return Snapshot{}, err
	}
	return s.changeExisting(ctx, audit.Extend, name, "for "+age.String(), func(record *Record) error {
		if record.Status.Ended() {
			cause := fmt.Sprintf("%s is %s and cannot be extended", name, record.Status)
			return conflict(cause, "rebuild it to bring it back")
		}
		record.KeepUntil(expiryAfter(age, s.Zone))
		return nil
	})
}

// Rebuild builds a snapshot anew from what the archive holds now, whether it is active or has ended. Its retention
// starts again. One that is in progress just goes on.
func (s *Service) Rebuild(ctx context.Context, name string) (Snapshot, error) {
	return s.changeExisting(ctx, audit.Rebuild, name, "", func(record *Record) error {
		if record.Status == InProgress {
			return nil
		}
		warnings, err := s.prepareBuild(ctx, record.Query)
		if err != nil {
			return err
		}
		if record.Status.Ended() {
			record.Requested = time.Now().UTC()
			record.Expires = time.Time{}
		}
		record.Warnings = warnings
		record.Error = ""
		record.EndedAt = time.Time{}
		record.EndedBy = ""
		record.WasActive = false
		record.Attempts = 0
		record.Requeue()
		return nil
	})
}

// Terminate ends a snapshot in any state.
func (s *Service) Terminate(ctx context.Context, name string) (Snapshot, error) {
	return s.changeExisting(ctx, audit.Terminate, name, "", func(record *Record) error {
		record.terminate(s.Caller.User)
		return nil
	})
}

// Withdraw ends a request that still waits, for a command that can wait no longer and knows that no agent will come.
// With a cause the snapshot fails, and without one it is terminated. A snapshot that has been active goes on waiting.
func (s *Service) Withdraw(ctx context.Context, name string, cause error) (Snapshot, error) {
	return s.change(ctx, name, func(record *Record) error {
		now := time.Now().UTC()
		if record.Status != InProgress || record.WasActive || record.IsClaimed(now) {
			return nil
		}
		if cause != nil {
			record.Fail(cause.Error(), now)
		} else {
			record.terminate(s.Caller.User)
		}
		return nil
	})
}

// RemoveContainer terminates the snapshot that has or had this container. A ReplyRemoved is sent once its container is
// gone. For an id that no snapshot has, the error is ErrNotFound and no reply is sent.
func (s *Service) RemoveContainer(ctx context.Context, id string) (Snapshot, error) {
	records, err := s.store().listRecent(ctx)
	hadContainer := func(record *Record) bool { return slices.Contains(record.ContainerIDs, id) }
	found := slices.IndexFunc(records, hadContainer)
	if found < 0 {
		err = cmp.Or(err, containerNotFound(id)) // A record that could not be read may have it.
		s.note(ctx, audit.Terminate, "", "", err)
		return Snapshot{}, err
	}
	return s.changeExisting(ctx, audit.Terminate, records[found].Name, "", func(record *Record) error {
		if !hadContainer(record) {
			return containerNotFound(id) // A new snapshot has taken the name since the search.
		}
		record.terminate(s.Caller.User)
		removed := Reply{Kind: ReplyRemoved, Name: record.Name, ContainerID: id}
		record.queueReply(removed, record.Location.Build)
		return nil
	})
}

// changeExisting is change for a snapshot that must exist, and that the caller must be allowed to change. It adds the
// request to the access log.
func (s *Service) changeExisting(
	ctx context.Context, action audit.Action, name, detail string, edit func(*Record) error,
) (changed Snapshot, err error) {
	defer func() { s.note(ctx, action, name, detail, err) }()
	if !IsValidName(name) {
		return Snapshot{}, notFound(name)
	}
	return s.change(ctx, name, func(record *Record) error {
		if !record.exists() {
			return notFound(name)
		}
		if !s.Caller.mayChange(record) {
			return forbidden(record, "only its owner or an admin can change it")
		}
		return edit(record)
	})
}

// change edits a record, wakes the agents, and returns the snapshot as it then is.
func (s *Service) change(ctx context.Context, name string, edit func(*Record) error) (Snapshot, error) {
	record, err := s.store().Change(ctx, name, edit)
	if err != nil {
		return Snapshot{}, err
	}
	s.wakeAgents(ctx, name)
	return s.view(record), nil
}

func (s *Service) wakeAgents(ctx context.Context, name string) {
	if s.Wake == nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, wakeTimeout)
	defer cancel()
	if err := s.Wake(ctx, name); err != nil {
		slog.Warn("the request is stored, but no agent could be woken; a running one finds it by itself",
			"snapshot", name, "error", err)
	}
}
