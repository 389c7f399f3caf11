package snapshot

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/rangeread"
	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/config/when"
)

// A Service takes requests about snapshots. It only changes records, and is safe for concurrent use.
type Service struct {
	Archive  archival.Archive
	Settings config.Snapshots
	Zone     *time.Location
	// Wake, if set, tells the agents that a record has changed. A failure is only logged, since their timers find it too.
	Wake func(ctx context.Context, name string) error
}

func (s *Service) store() Store { return Store{State: s.Archive} }

// Create stores a request. The same name and range again returns the snapshot as it is.
func (s *Service) Create(ctx context.Context, request Request) (Snapshot, error) {
	fresh, err := s.validate(request)
	if err != nil {
		return Snapshot{}, err
	}
	return s.change(ctx, request.Name, func(r *Record) error {
		if r.exists() && !r.Status.Ended() {
			if !r.Query.Equal(fresh.Query) {
				return conflict(fmt.Sprintf("the name %s is in use for another range or selection", r.Name),
					"choose another name, or terminate that snapshot first")
			}
			if r.WantsReplies = r.WantsReplies || request.Reply; request.Reply && r.Status == Active {
				r.OweOutcome()
			}
			return nil
		}
		if fresh.Warnings, err = s.check(ctx, fresh.Query); err != nil {
			return err
		}
		fresh.Owed = r.Owed
		*r = fresh
		_, err := s.store().Owner(ctx, true)
		return err
	})
}

func (s *Service) validate(request Request) (r Record, err error) {
	r = Record{Name: request.Name, Status: InProgress, Requested: time.Now().UTC(), WantsReplies: request.Reply}
	if err := CheckName(request.Name); err != nil {
		return r, err
	}
	if r.Query, err = request.Query(s.Zone); err != nil {
		return r, err
	}
	r.Retain, err = parseRetain(request.Retain, s.Settings.MaxRetain)
	return r, err
}

// check refuses a range that holds nothing, and readies the archive for a record.
func (s *Service) check(ctx context.Context, query rangeread.Query) (warnings []string, err error) {
	warnings, err = rangeread.Check(ctx, s.Archive, query, s.Zone)
	if errors.Is(err, rangeread.ErrEmpty) {
		return nil, asInvalid(err)
	} else if err != nil {
		return nil, err
	}
	return warnings, s.Archive.Prepare(ctx)
}

// Get returns a snapshot, with its password.
func (s *Service) Get(ctx context.Context, name string) (Snapshot, error) {
	if err := CheckName(name); err != nil {
		return Snapshot{}, notFound(name)
	}
	r, err := s.store().Load(ctx, name)
	if err != nil {
		return Snapshot{}, err
	}
	if !r.exists() {
		return Snapshot{}, notFound(name)
	}
	return r.view(time.Now()), nil
}

// List returns the snapshots without their passwords, newest request first. It leaves out those that ended long ago.
func (s *Service) List(ctx context.Context) ([]Snapshot, error) {
	records, err := s.records(ctx)
	snapshots := make([]Snapshot, len(records))
	for i, r := range records {
		snapshots[i] = r.view(time.Now())
		snapshots[i].Password, snapshots[i].listed = "", true
	}
	return snapshots, err
}

func (s *Service) records(ctx context.Context) ([]*Record, error) {
	open, err := s.store().Open(ctx)
	if err != nil {
		return nil, err
	}
	records, err := s.store().list(ctx, settledKind, maxSettled)
	// One that settled between the two searches is in both.
	for _, r := range open {
		if !slices.ContainsFunc(records, func(other *Record) bool { return other.Name == r.Name }) {
			records = append(records, r)
		}
	}
	slices.SortFunc(records, func(a, b *Record) int { return b.Requested.Compare(a.Requested) })
	return records, err
}

// Extend keeps a snapshot for at least retain from now.
func (s *Service) Extend(ctx context.Context, name, retain string) (Snapshot, error) {
	age, err := parseRetain(retain, s.Settings.MaxRetain)
	if err != nil {
		return Snapshot{}, err
	}
	return s.changeExisting(ctx, name, func(r *Record) error {
		if r.Status.Ended() {
			return conflict(fmt.Sprintf("%s is %s and cannot be extended", name, r.Status),
				"rebuild it to bring it back")
		}
		r.Expires = later(r.Expires, expiryAfter(age, s.Zone))
		return nil
	})
}

// Rebuild builds a snapshot anew from what the archive holds now, whether it is active or has ended. Its retention
// starts again. One that is in progress just goes on.
func (s *Service) Rebuild(ctx context.Context, name string) (Snapshot, error) {
	return s.changeExisting(ctx, name, func(r *Record) (err error) {
		if r.Status == InProgress {
			return nil
		}
		if r.Warnings, err = s.check(ctx, r.Query); err != nil {
			return err
		}
		if r.Status.Ended() {
			r.Expires, r.Requested = time.Time{}, time.Now().UTC()
		}
		r.Error, r.Ended, r.Counting, r.Attempts = "", time.Time{}, false, 0
		r.Queue()
		return nil
	})
}

// Terminate ends a snapshot in any state.
func (s *Service) Terminate(ctx context.Context, name string) (Snapshot, error) {
	return s.changeExisting(ctx, name, func(r *Record) error {
		r.terminate()
		return nil
	})
}

// Withdraw ends a request that still waits, for a command that can wait no longer and knows that no agent will come.
// With a cause it has failed, and otherwise it is terminated. A snapshot that has been active goes on waiting.
func (s *Service) Withdraw(ctx context.Context, name string, cause error) (Snapshot, error) {
	return s.changeExisting(ctx, name, func(r *Record) error {
		switch now := time.Now().UTC(); {
		case r.Status != InProgress || r.Counting || r.Claimed(now):
		case cause != nil:
			r.Fail(cause.Error(), now)
		default:
			r.terminate()
		}
		return nil
	})
}

func (s *Service) changeExisting(ctx context.Context, name string, edit func(*Record) error) (Snapshot, error) {
	if err := CheckName(name); err != nil {
		return Snapshot{}, notFound(name)
	}
	return s.change(ctx, name, func(r *Record) error {
		if !r.exists() {
			return notFound(name)
		}
		return edit(r)
	})
}

const wakeLimit = 5 * time.Second

func (s *Service) change(ctx context.Context, name string, edit func(*Record) error) (Snapshot, error) {
	r, err := s.store().Change(ctx, name, edit)
	if err != nil {
		return Snapshot{}, err
	}
	if s.Wake != nil {
		ctx, cancel := context.WithTimeout(ctx, wakeLimit)
		defer cancel()
		if err := s.Wake(ctx, name); err != nil {
			slog.Warn("the request is stored, but no agent could be woken; a running one finds it by itself", "snapshot", name, "error", err)
		}
	}
	return r.view(time.Now()), nil
}

// expiryAfter rounds up to the whole seconds that a container counts in.
func expiryAfter(retain when.Age, zone *time.Location) time.Time {
	return retain.After(time.Now().In(zone)).UTC().Add(time.Second - 1).Truncate(time.Second)
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
