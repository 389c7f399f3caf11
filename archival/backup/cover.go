package backup

import (
	"context"
	"sync"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/runs"
)

// A Cover is an archive that knows which of its documents the last backup lacks. Every document is stored through
// Create, so it sees them all, whichever part of a purge writes one. It takes all else to be in a backup, which is so
// once Renew has succeeded. It is safe for concurrent use.
//
// It lives in memory only. A process that resumes a purge renews it first, and relies on no earlier process's word.
type Cover struct {
	archival.Archive
	keeper  Keeper
	session *runs.Session

	mutex sync.Mutex
	// written has the versions that were stored since.
	written archival.PerKind[archival.VersionSet]
	// hasEndings says that a version has got its ending since.
	hasEndings bool
}

// NewCover wraps the keeper's archive. All documents of the session must be written through the Cover from now on.
func (k Keeper) NewCover(session *runs.Session) *Cover {
	return &Cover{Archive: k.Archive, keeper: k, session: session, written: archival.NewVersionSets()}
}

// Create notes the documents before it stores them, since a write that fails may have been made in part.
func (c *Cover) Create(ctx context.Context, writes []*archival.Write) error {
	c.mutex.Lock()
	for _, write := range writes {
		c.written.Of(write.Document.Kind).Add(write.Document.Ref())
	}
	c.mutex.Unlock()
	return c.Archive.Create(ctx, writes)
}

// End notes that documents change in place, which no count would show.
func (c *Cover) End(ctx context.Context, kind format.Kind, versions []archival.EndedVersion) error {
	c.mutex.Lock()
	c.hasEndings = c.hasEndings || len(versions) > 0
	c.mutex.Unlock()
	return c.Archive.End(ctx, kind, versions)
}

// IsBackedUp reports whether a version that the archive has is in the last backup too.
func (c *Cover) IsBackedUp(version format.Header) bool {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return !c.written.Of(version.Kind).Has(version.Ref())
}

// Renew sees to it that a finished backup holds all that the archive has, and names that in the report of the
// unfinished archive run. Nothing may write meanwhile. If no backup can be had, the error is an *archival.Refusal.
func (c *Cover) Renew(ctx context.Context) error {
	backup, err := c.keeper.current(ctx, c.session)
	if err == nil && (backup == nil || c.HasChanges()) {
		backup, err = c.keeper.take(ctx, c.session, BeforePurge)
	}
	if err != nil {
		refused, err := refuse(ctx, err)
		if err != nil {
			return err
		}
		return refused.Refusal()
	}
	c.session.ChangeArchiveState(func(state *runs.ArchiveState) { state.Report.Backups.BeforePurge = backup.Name })
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.written = archival.NewVersionSets()
	c.hasEndings = false
	return nil
}

// HasChanges reports whether a document was written through the Cover since it was made, or last renewed.
func (c *Cover) HasChanges() bool {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.written.Nodes.Len() > 0 || c.written.Relationships.Len() > 0 || c.hasEndings
}
