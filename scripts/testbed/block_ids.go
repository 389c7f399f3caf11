package testbed

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"net"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// In Neo4j's block format a relationship's id is FirstBlockID + n × blockIDStep + the id of its start node.
const (
	FirstBlockID = 1 << 60
	blockIDStep  = 1 << 40
)

// blockIDsEverywhere makes the shared source give such ids in every test.
var blockIDsEverywhere = os.Getenv("COLDGRAPH_TEST_BLOCK_IDS") != ""

// WithBlockIDs returns the graph behind a proxy that gives relationships the ids of the block format, which only the
// Enterprise edition has. For n it takes the server's own id, up to 7 million.
//
// The proxy rewrites the calls of id() in each statement, so it does not change the ids in SHOW TRANSACTIONS, or those
// of relationships that are returned whole.
func (g *Graph) WithBlockIDs() *Graph {
	g.t.Helper()
	if g.hasBlockIDs {
		return g
	}
	proxied := Connect(g.t, blockIDProxy(g.t, g.URL), g.Password)
	proxied.Container = g.Container
	proxied.hasBlockIDs = true
	return proxied
}

func blockIDProxy(t testing.TB, url string) string {
	t.Helper()
	return serveBolt(t, url, func(client, server net.Conn, _ <-chan struct{}) {
		requests := bufio.NewReader(client)
		err := relayHandshake(requests, server)
		for err == nil {
			err = relayMessage(requests, server)
		}
	})
}

var (
	// relationshipPattern finds the variable in -[r]- and -[r:TYPE]-.
	relationshipPattern = regexp.MustCompile(`-\[(\w+)[:\] ]`)
	idCall              = regexp.MustCompile(`\bid\((\w+)\)( IN (\$?\w+))?`)
)

// withBlockIDs rewrites a statement. A look-up by id stays a seek.
func withBlockIDs(cypher string) string {
	isRelationship := map[string]bool{}
	for _, match := range relationshipPattern.FindAllStringSubmatch(cypher, -1) {
		isRelationship[match[1]] = true
	}
	return idCall.ReplaceAllStringFunc(cypher, func(call string) string {
		parts := idCall.FindStringSubmatch(call)
		variable, wanted := parts[1], parts[3]
		if !isRelationship[variable] {
			return call
		}
		blockID := fmt.Sprintf("(%d + id(%s) * %d + id(startNode(%[2]s)))", FirstBlockID, variable, blockIDStep)
		if wanted == "" {
			return blockID
		}
		ownIDs := fmt.Sprintf("[blockID IN %s | (blockID - %d) / %d]", wanted, FirstBlockID, blockIDStep)
		return fmt.Sprintf("id(%s) IN %s AND %s IN %s", variable, ownIDs, blockID, wanted)
	})
}

// relayHandshake passes on the four versions that a client offers. It blanks the offer of a longer negotiation, so that
// only messages follow.
func relayHandshake(requests io.Reader, server io.Writer) error {
	handshake := make([]byte, 20)
	if _, err := io.ReadFull(requests, handshake); err != nil {
		return err
	}
	negotiation := []byte{0, 0, 1, 0xFF}
	_, err := server.Write(bytes.Replace(handshake, negotiation, make([]byte, len(negotiation)), 1))
	return err
}

// relayMessage passes on one message, which travels as chunks that each begin with their length, and an empty one.
func relayMessage(requests io.Reader, server io.Writer) error {
	var message bytes.Buffer
	for {
		var length uint16
		if err := binary.Read(requests, binary.BigEndian, &length); err != nil {
			return err
		}
		if length == 0 {
			break
		}
		if _, err := io.CopyN(&message, requests, int64(length)); err != nil {
			return err
		}
	}
	var chunks []byte
	for chunk := range slices.Chunk(rewriteRun(message.Bytes()), math.MaxUint16) {
		chunks = binary.BigEndian.AppendUint16(chunks, uint16(len(chunk)))
		chunks = append(chunks, chunk...)
	}
	_, err := server.Write(append(chunks, 0, 0))
	return err
}

// A RUN message begins with boltRun, and then has its statement. A text of 16 bytes or more begins with one of the
// markers from text8 to text32, and then has its length in 1, 2 or 4 bytes.
const (
	boltRun = "\xB3\x10"
	text8   = 0xD0
	text32  = 0xD2
)

// rewriteRun returns a RUN message with its statement rewritten, and any other message as it is.
func rewriteRun(message []byte) []byte {
	rest, isRun := strings.CutPrefix(string(message), boltRun)
	if !isRun || rest[0] < text8 || rest[0] > text32 {
		return message
	}
	textStart := 1 + 1<<(rest[0]-text8)
	length := 0
	for _, digit := range []byte(rest[1:textStart]) {
		length = length<<8 | int(digit)
	}
	cypher := withBlockIDs(rest[textStart : textStart+length])
	rewritten := binary.BigEndian.AppendUint32(append([]byte(boltRun), text32), uint32(len(cypher)))
	return append(rewritten, cypher+rest[textStart+length:]...)
}
