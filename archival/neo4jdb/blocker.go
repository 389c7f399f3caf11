package neo4jdb

import (
	"cmp"
	"fmt"
	"time"
)

// A Blocker is an application's transaction for which a purge waits. It leaves out the statement, which may hold data.
type Blocker struct {
	ID, User, Client string
	Age              time.Duration
}

func (b Blocker) String() string {
	user := cmp.Or(b.User, "unknown")
	client := cmp.Or(b.Client, "the server")
	return fmt.Sprintf("%s (user %s, from %s, open for %s)", b.ID, user, client, b.Age.Round(time.Second))
}

// NameBlockers describes the first few of a list, and counts the rest.
func NameBlockers(blockers []Blocker) string {
	const maxNamed = 3
	text := joinMapped(blockers[:min(maxNamed, len(blockers))], ", ", Blocker.String)
	if len(blockers) > maxNamed {
		text += fmt.Sprintf(", and %d more", len(blockers)-maxNamed)
	}
	return text
}

// A Blockage says why a transaction gave up a statement.
type Blockage struct {
	By []Blocker
	// On is the entity whose lock it waited for. It is nil for any other lock, such as that of a key.
	On *Element
}

func (b *Blockage) asError() error {
	return &Error{Failure: Contended, Blockage: b, message: "locked by " + NameBlockers(b.By)}
}
