package rangeread

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/subject"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

// errUnresolved keeps a query for one node from being read as one for all.
var errUnresolved = errors.New("the query's subjects have not been resolved")

// Resolve finds the nodes that a parsed request names by their keys. A query with subjects must pass through it before
// it is read or stored. It returns any other as it is.
func (q Query) Resolve(ctx context.Context, archive archival.Archive) (Query, error) {
	if q.unresolved == nil {
		return q, nil
	}
	var err error
	q.Selection, q.SubjectWarnings, err = subject.Resolve(ctx, archive, *q.unresolved)
	if err != nil {
		return Query{}, err
	}
	q.unresolved = nil
	return q, nil
}

// HasPeriod is false for the whole archive, and for subjects in all years.
func (q Query) HasPeriod() bool { return !q.All && !q.To.IsZero() }

// spellOutAllYears sets All for subjects without a period. It is not stored so, because a program that knows nothing
// of subjects would then serve the whole archive.
func (q Query) spellOutAllYears() Query {
	q.All = q.All || (q.HasSubjects() && !q.HasPeriod())
	return q
}

// checkSubjects is Check for a query with subjects. That is never empty, since it holds the subjects themselves.
func (s *scope) checkSubjects(ctx context.Context, zone *time.Location) ([]string, error) {
	headers, err := s.subjectHeaders(ctx)
	if err != nil {
		return nil, err
	}
	names, err := s.checkNames(ctx, false)
	if err != nil {
		return nil, err
	}
	partial, err := partialWarnings(ctx, s.archive, s.reports, s.query, zone)
	if err != nil {
		return nil, err
	}
	removed, err := s.removalWarnings(ctx, zone)
	if err != nil {
		return nil, err
	}
	warnings := slices.Concat(
		s.query.SubjectWarnings, names, s.moment.warnings(), s.lossWarnings(), removed, partial, s.zoneWarnings(zone))
	for _, node := range s.query.Subjects {
		if slices.MaxFunc(headers[node], format.Header.Compare).Ending.Cause == format.Replaced {
			warnings = append(warnings, fmt.Sprintf("the subject %s was replaced, or edited beyond recognition; "+
				"if it went on under another key, give that as a subject too", node))
		}
	}
	return warnings, nil
}

// subjectHeaders returns the versions of each subject, and fails if one has none.
func (s *scope) subjectHeaders(ctx context.Context) (map[format.Entity][]format.Header, error) {
	headers, err := subject.ReadHeaders(ctx, s.archive, s.query.Subjects)
	if err != nil {
		return nil, err
	}
	for _, node := range s.query.Subjects {
		if headers[node] == nil {
			cause := fmt.Sprintf("the subject %s is no longer in the archive", node)
			gone := usererror.Invalid(subject.FieldSubject, cause,
				"it was erased, has expired or was lost; ask anew for any other subjects by their keys")
			gone.SettingImplied = true
			gone.Err = errors.Join(ErrEmpty, subject.ErrNotFound)
			return nil, gone
		}
	}
	return headers, nil
}
