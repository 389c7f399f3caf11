package launch

import (
	"context"

	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

// AwaitRestart waits until a container that was built, and has just started again, takes the login and is read-only.
// It closes the attachment.
func AwaitRestart(
	ctx context.Context, settings config.Snapshots, container Attachment, password config.Secret,
) (address snapshot.Address, err error) {
	err = inSession(ctx, settings, container, func(ctx context.Context, s *session) error {
		db, err := s.connect(ctx, password)
		if err != nil {
			return err
		}
		defer db.Close()
		if err := db.CheckReadOnly(ctx); err != nil {
			return err
		}
		address = s.address
		return s.awaitStarted(ctx, browserTimeout)
	})
	return address, err
}

// CheckRestarted is AwaitRestart for an engine that has itself waited for the server.
func CheckRestarted(ctx context.Context, address snapshot.Address, password config.Secret) error {
	db, err := logIn(ctx, address, password)
	if err != nil {
		return err
	}
	defer db.Close()
	return db.CheckReadOnly(ctx)
}
