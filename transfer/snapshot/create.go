package snapshot

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/coldgraph/coldgraph/archival/audit"
	"github.com/coldgraph/coldgraph/archival/rangeread"
)

// Create stores a request. A repeated request, with the same name and selection, returns the snapshot with Existed set.
// If it gives a retention, it extends the snapshot to that.
func (s *Service) Create(ctx context.Context, request Request) (Snapshot, error) {
	requested, err := s.recordFor(ctx, request)
	if err != nil {
		s.note(ctx, audit.Create, request.Name, "", err)
		return Snapshot{}, err
	}
	var existed bool
	created, err := s.change(ctx, request.Name, func(record *Record) error {
		existed = record.isLive()
		if existed {
			return s.repeatRequest(record, requested, request.Retain != "")
		}
		return s.takeName(ctx, record, requested)
	})
	created.Existed = existed

	detail := requested.Query.DescribeFully(s.Zone) + "; for " + requested.Retain.String()
	if existed {
		detail += "; it existed already"
	}
	s.note(ctx, audit.Create, request.Name, detail, err)
	return created, err
}

// recordFor returns the record of a new snapshot, with its subjects resolved.
func (s *Service) recordFor(ctx context.Context, request Request) (Record, error) {
	if err := checkName(request.Name); err != nil {
		return Record{}, err
	}
	retain, err := s.parseRetain(request.Retain)
	if err != nil {
		return Record{}, err
	}
	query, err := s.queryOf(ctx, request)
	if err != nil {
		return Record{}, err
	}
	return Record{
		Name:         request.Name,
		Query:        query,
		Retain:       retain,
		Requested:    time.Now().UTC(),
		Owner:        s.Caller.asOwner(),
		Status:       InProgress,
		WantsReplies: request.Reply,
	}, nil
}

// takeName puts a new snapshot in the place of a record that is unused or has ended.
func (s *Service) takeName(ctx context.Context, record *Record, requested Record) error {
	warnings, err := s.prepareBuild(ctx, requested.Query)
	if err != nil {
		return err
	}
	if record.exists() {
		if err := s.store().saveSuperseded(ctx, *record); err != nil {
			return err
		}
	}
	unsent := record.Outbox // These are about the earlier snapshot.
	*record = requested
	record.Warnings = warnings
	record.Outbox = unsent
	return s.store().ensureArchiveID(ctx)
}

// repeatRequest handles a request for a name that is in use.
func (s *Service) repeatRequest(existing *Record, requested Record, extends bool) error {
	if err := s.checkSameSelection(existing, requested.Query); err != nil {
		return err
	}
	isLonger := expiryAfter(requested.Retain, s.Zone).After(existing.ExpiryOnActivation(s.Zone))
	// The broker may deliver a request twice, which must change nothing.
	mayBeRedelivered := requested.WantsReplies && requested.Retain == existing.Retain
	switch {
	case !extends || !isLonger || mayBeRedelivered:
	case !s.Caller.mayChange(existing):
		return forbidden(existing, "it has this selection, so open it, or choose another name to keep your own")
	case existing.WasActive:
		existing.KeepUntil(expiryAfter(requested.Retain, s.Zone))
	default:
		existing.Retain = requested.Retain
	}
	if requested.WantsReplies {
		existing.WantsReplies = true
		if existing.Status == Active {
			existing.QueueOutcomeReply()
		}
	}
	return nil
}

func (s *Service) checkSameSelection(existing *Record, query rangeread.Query) error {
	if existing.Query.Equal(query) {
		return nil
	}
	hint := "choose another name"
	if s.Caller.mayChange(existing) {
		hint += ", or terminate that snapshot first"
	}
	return conflict(fmt.Sprintf("the name %s is in use for another range or selection", existing.Name), hint)
}

// Faults returns the refusals that Create has for each field of a request, where Create itself returns only the first.
// It stores nothing, and leaves out what it could not check.
func (s *Service) Faults(ctx context.Context, request Request) []error {
	_, retainErr := s.parseRetain(request.Retain)
	faults := append(request.SelectionFaults(s.Zone), checkName(request.Name), retainErr)
	query, err := s.queryOf(ctx, request)
	if err == nil {
		_, err = s.checkRange(ctx, query)
		if existing, loadErr := s.load(ctx, request.Name); loadErr == nil && existing.isLive() {
			faults = append(faults, s.checkSameSelection(existing, query))
		}
	}
	return slices.DeleteFunc(append(faults, err), func(err error) bool {
		_, refused := AsRefusal(err)
		return !refused
	})
}

// prepareBuild refuses a range that holds nothing, and makes sure that the archive can store a record.
func (s *Service) prepareBuild(ctx context.Context, query rangeread.Query) (warnings []string, err error) {
	warnings, err = s.checkRange(ctx, query)
	if err != nil {
		return nil, err
	}
	return warnings, s.Archive.Prepare(ctx)
}

func (s *Service) checkRange(ctx context.Context, query rangeread.Query) (warnings []string, err error) {
	query.Zone = s.Zone // A record does not store that.
	warnings, err = rangeread.Check(ctx, s.Archive, query, s.Zone)
	if errors.Is(err, rangeread.ErrEmpty) {
		return nil, asInvalid(err)
	}
	return warnings, err
}
