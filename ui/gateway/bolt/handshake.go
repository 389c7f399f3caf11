// Package bolt reads and writes as much of Neo4j's wire protocol as the gateway needs: the handshake, the framing of
// messages, a login, and the text of a query. It decodes no other value, and allocates only within the limits that its
// callers give.
package bolt

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
)

// FirstByte begins every Bolt connection, and no HTTP request.
const FirstByte = 0x60

var magic = []byte{FirstByte, 0x60, 0xB0, 0x17}

// ErrMalformed matches every error about bytes that are not Bolt.
var ErrMalformed = errors.New("this is not Bolt")

// ErrNoVersion says that two sides have no version of Bolt in common.
var ErrNoVersion = errors.New("no version of Bolt fits both sides")

// A Version is one of Bolt.
type Version struct{ Major, Minor byte }

func (v Version) String() string { return fmt.Sprintf("%d.%d", v.Major, v.Minor) }

// AtLeast reports whether v is the given version or a newer one.
func (v Version) AtLeast(other Version) bool {
	return v.Major > other.Major || (v.Major == other.Major && v.Minor >= other.Minor)
}

// HasLogon reports whether the login is in a LOGON that follows the HELLO. Before, it is in the HELLO itself.
func (v Version) HasLogon() bool { return v.AtLeast(Version{5, 1}) }

func (v Version) encode() []byte { return []byte{0, 0, v.Minor, v.Major} }

// known lists the versions whose messages this package knows, newest first, each with the first Neo4j that speaks it.
// No server speaks 5.5.
var known = []struct {
	bolt, neo4j Version
}{
	{Version{5, 7}, Version{5, 26}},
	{Version{5, 6}, Version{5, 23}},
	{Version{5, 4}, Version{5, 13}},
	{Version{5, 3}, Version{5, 9}},
	{Version{5, 2}, Version{5, 7}},
	{Version{5, 1}, Version{5, 5}},
	{Version{5, 0}, Version{5, 0}},
	{Version{4, 4}, Version{4, 4}},
}

// NewestOf returns the newest known version that a release of Neo4j speaks, such as "5.26.0" or "2025.08.0". For a
// release that it cannot read, it returns the newest of all.
func NewestOf(release string) Version {
	var neo4j Version
	if _, err := fmt.Sscanf(release, "%d.%d", &neo4j.Major, &neo4j.Minor); err != nil {
		return known[0].bolt // That includes the releases that are named after a year.
	}
	for _, version := range known {
		if neo4j.AtLeast(version.neo4j) {
			return version.bolt
		}
	}
	return known[len(known)-1].bolt
}

// An Offer is the four ranges of versions that a client proposes.
type Offer [16]byte

// ReadOffer reads a client's side of the handshake.
func ReadOffer(r io.Reader) (Offer, error) {
	var offer Offer
	preamble := make([]byte, len(magic))
	if _, err := io.ReadFull(r, preamble); err != nil {
		return offer, err
	}
	if !bytes.Equal(preamble, magic) {
		return offer, ErrMalformed
	}
	_, err := io.ReadFull(r, offer[:])
	return offer, err
}

func (o Offer) has(version Version) bool {
	for proposal := range slices.Chunk(o[:], 4) {
		olderMinors, minor, major := proposal[1], proposal[2], proposal[3]
		if major == version.Major && minor >= version.Minor && minor-version.Minor <= olderMinors {
			return true
		}
	}
	return false
}

// Answer tells the client the newest of its versions that is not newer than limit. If there is none, it tells it so.
func (o Offer) Answer(w io.Writer, limit Version) (Version, error) {
	for _, version := range known {
		if limit.AtLeast(version.bolt) && o.has(version.bolt) {
			_, err := w.Write(version.bolt.encode())
			return version.bolt, err
		}
	}
	_, _ = w.Write(Version{}.encode())
	return Version{}, ErrNoVersion
}

// Demand does a client's side of the handshake, and offers the server one version only.
func Demand(server io.ReadWriter, version Version) error {
	var offer Offer
	copy(offer[:], version.encode())
	if _, err := server.Write(slices.Concat(magic, offer[:])); err != nil {
		return err
	}
	answer := make([]byte, len(version.encode()))
	if _, err := io.ReadFull(server, answer); err != nil {
		return err
	}
	if !bytes.Equal(answer, version.encode()) {
		return ErrNoVersion
	}
	return nil
}
