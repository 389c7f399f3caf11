package launch

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"

	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

// ErrNotCommunity is under the error for an image of another edition than Community.
//
// Read-only is a dynamic setting. The Community edition has no way to change one, but on the Enterprise edition an
// admin can, and a snapshot's only user is one.
var ErrNotCommunity = errors.New("the image is not of the Community edition")

// CheckEdition refuses an image that has another edition than Community.
func CheckEdition(imageName, edition string) error {
	if edition == neo4jdb.Community {
		return nil
	}
	return &usererror.Error{
		Cause: fmt.Sprintf("the image %s has Neo4j's %q edition, on which a snapshot's user could switch read-only off",
			imageName, edition),
		Hint: "set snapshots.image to a Community image, such as " + config.Default().Snapshots.Image +
			", which serves data from any edition",
		Err: ErrNotCommunity,
	}
}

// checkRunningEdition refuses a server by what it says itself, whatever its image declares.
func checkRunningEdition(ctx context.Context, imageName string, db *neo4jdb.Database) error {
	edition, err := db.Edition(ctx)
	if err != nil {
		return fmt.Errorf("ask the snapshot's server for its edition: %w", err)
	}
	return CheckEdition(imageName, edition)
}

// kernelJarPattern captures the whole version, the major and the minor.
var kernelJarPattern = regexp.MustCompile(`neo4j-kernel-((\d+)\.(\d+)\S*)\.jar`)

// imageVersion reads Neo4j's version from the path of the kernel's jar, since an image's own name may be anything.
func imageVersion(imageName, kernelJar string) (neo4jdb.Server, error) {
	var server neo4jdb.Server
	parts := kernelJarPattern.FindStringSubmatch(kernelJar)
	if parts == nil {
		return server, fmt.Errorf("%s is not a Neo4j image; correct snapshots.image", imageName)
	}
	server.Version = parts[1]
	server.Major, _ = strconv.Atoi(parts[2])
	server.Minor, _ = strconv.Atoi(parts[3])
	if !server.AtLeast(4, 4) {
		return server, fmt.Errorf("the image %s holds %s, which is too old for the importer's options; "+
			"set snapshots.image to 4.4 or later", imageName, server)
	}
	return server, nil
}
