package snapshot

import (
	"context"

	"github.com/coldgraph/coldgraph/archival"
)

// Replace has the live snapshots built anew whose period may hold something that the archive no longer has, and returns
// their names. Unlike Rebuild, it also discards a build in progress, and leaves each expiry as it is. An agent removes
// the old containers and their files in its next pass.
func (s *Service) Replace(ctx context.Context, mayHold func(archival.Range) bool) (names []string, err error) {
	records, err := s.store().ListOpen(ctx)
	if err != nil {
		return nil, err
	}
	isOutdated := func(record *Record) bool {
		period := archival.Range{From: record.Query.From, To: record.Query.To, All: record.Query.To.IsZero()}
		return record.isLive() && record.Location.Build != "" && mayHold(period)
	}
	for _, listed := range records {
		if !isOutdated(listed) {
			continue
		}
		_, err := s.change(ctx, listed.Name, func(record *Record) error {
			if isOutdated(record) {
				record.Attempts = 0
				record.Requeue()
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
		names = append(names, listed.Name)
	}
	return names, nil
}
