package ui

import (
	"context"
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/rangeread"
)

// coverageMaxAge keeps open pages from counting the whole archive over and over while a run writes to it.
const coverageMaxAge = 5 * time.Second

// cachedCoverage returns what the archive holds. An empty archive is counted anew, so that its first data show at once.
func (s *Site) cachedCoverage(ctx context.Context, archive archival.Archive) (rangeread.Coverage, error) {
	const key = ""
	coverage, err := s.coverage.Get(ctx, key, coverageMaxAge, func(ctx context.Context) (rangeread.Coverage, error) {
		ctx, cancel := context.WithTimeoutCause(ctx, requestTimeout, errTimeout)
		defer cancel()
		return rangeread.ReadCoverage(ctx, archive, s.Zone)
	})
	if coverage.Oldest.IsZero() {
		s.coverage.Outdate(key)
	}
	return coverage, err
}
