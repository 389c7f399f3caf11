package docker

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/docker/docker/api/types/image"

	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

// ErrNotCommunity is under the error for an image of another edition than Community.
//
// Read-only is a dynamic setting. The Community edition has no way to change one, but on the Enterprise edition an
// admin can, and a snapshot's only user is one.
var ErrNotCommunity = errors.New("the image is not of the Community edition")

// checkDeclaredEdition refuses an image by the variable that the official ones have, and those built from them. It
// passes an image that declares nothing.
func (e *Engine) checkDeclaredEdition(details image.InspectResponse) error {
	if details.Config == nil {
		return nil
	}
	for _, variable := range details.Config.Env {
		if edition, found := strings.CutPrefix(variable, "NEO4J_EDITION="); found {
			return e.checkEdition(edition)
		}
	}
	return nil
}

// checkRunningEdition refuses a server by what it says itself, whatever its image declares.
func (e *Engine) checkRunningEdition(ctx context.Context, db *neo4jdb.Database) error {
	edition, err := db.Edition(ctx)
	if err != nil {
		return fmt.Errorf("ask the snapshot's server for its edition: %w", err)
	}
	return e.checkEdition(edition)
}

func (e *Engine) checkEdition(edition string) error {
	if edition == neo4jdb.Community {
		return nil
	}
	return &usererror.Error{
		Cause: fmt.Sprintf("the image %s has Neo4j's %q edition, on which a snapshot's user could switch read-only off",
			e.settings.Image, edition),
		Hint: "set snapshots.image to a Community image, such as " + config.Default().Snapshots.Image +
			", which serves data from any edition",
		Err: ErrNotCommunity,
	}
}
