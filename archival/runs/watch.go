package runs

import (
	"cmp"
	"context"

	"github.com/coldgraph/coldgraph/archival"
)

// A Watch lets a reader, which has no lease, notice an upgrade or a removal that changes documents under it.
type Watch struct {
	state       archival.State
	wasUpgraded bool
	removal     RemovalState
}

// BeginWatch fails with ErrUpgrading if the archive is half mended.
func BeginWatch(ctx context.Context, state archival.State) (Watch, error) {
	control, err := LoadControl(ctx, state)
	if err == nil && control.Upgrade.Changed && !control.Upgrade.Done {
		err = ErrUpgrading
	}
	return Watch{state: state, wasUpgraded: control.Upgrade.Done, removal: control.Removal}, err
}

// WasUpgraded reports whether nothing was left to upgrade when the watch began.
func (w Watch) WasUpgraded() bool { return w.wasUpgraded }

// SawRemoval reports whether an erasure or an expiry was half done when the watch began.
func (w Watch) SawRemoval() bool { return w.removal.Changing }

// After returns the outcome of a reading that has ended with this error or nil. That is ErrUpgrading if an upgrade has
// changed anything since BeginWatch. An error becomes ErrRemovedMeanwhile if a removal may have caused it.
func (w Watch) After(ctx context.Context, readErr error) error {
	if w.wasUpgraded && readErr == nil {
		return nil
	}
	control, err := LoadControl(ctx, w.state)
	switch {
	case err != nil:
		return cmp.Or(readErr, err)
	case !w.wasUpgraded && control.Upgrade.Changed:
		return ErrUpgrading
	case readErr != nil && control.Removal.HasMovedSince(w.removal):
		return ErrRemovedMeanwhile
	}
	return readErr
}
