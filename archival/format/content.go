package format

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// MaxContentBytes limits one entity's encoded content. Elasticsearch refuses requests over 100 MB.
const MaxContentBytes = 64 << 20

// A Node is the content of a node. Its labels are in ascending byte order.
type Node struct {
	Labels     []string   `json:"labels"`
	Properties Properties `json:"properties"`
}

// A Relationship is the content of a relationship, without its ends.
type Relationship struct {
	Type       string     `json:"type"`
	Properties Properties `json:"properties"`
}

// Content is a Node or Relationship in canonical form: the last two members of its document.
type Content string

// Content encodes the node, or says why it cannot be kept exactly.
func (n Node) Content() (Content, error) {
	b, err := appendList(append(make([]byte, 0, 2048), `"labels":`...), n.Labels, appendText)
	if err != nil {
		return "", fmt.Errorf("a label: %w", err)
	}
	return finishContent(b, n.Properties)
}

// Content encodes the relationship, or says why it cannot be kept exactly.
func (r Relationship) Content() (Content, error) {
	b, err := appendText(append(make([]byte, 0, 256), `"type":`...), r.Type)
	if err != nil {
		return "", fmt.Errorf("the type: %w", err)
	}
	return finishContent(b, r.Properties)
}

func finishContent(b []byte, properties Properties) (Content, error) {
	b, err := properties.AppendJSON(append(b, `,"properties":`...))
	if err != nil {
		return "", err
	}
	if len(b) > MaxContentBytes {
		return "", fmt.Errorf("its %d bytes are over the limit of %d MiB for one entity", len(b), MaxContentBytes>>20)
	}
	return Content(b), nil
}

// members returns the labels or the type, and the properties. A quote within a name is escaped, so it cannot mislead.
func (c Content) members() (name, properties gjson.Result) {
	first, second, _ := strings.Cut(string(c), `,"properties":`)
	_, first, _ = strings.Cut(first, ":")
	return gjson.Parse(first), gjson.Parse(second)
}

// Node decodes a node's content.
func (c Content) Node() (Node, error) { return parseNode(c.members()) }

// Relationship decodes a relationship's content.
func (c Content) Relationship() (Relationship, error) { return parseRelationship(c.members()) }

func parseNode(labels, properties gjson.Result) (node Node, err error) {
	node.Labels = make([]string, 0, 4)
	labels.ForEach(func(_, label gjson.Result) bool {
		node.Labels = append(node.Labels, label.Str)
		return true
	})
	slices.Sort(node.Labels)
	node.Properties, err = parseProperties(properties)
	return node, err
}

func parseRelationship(kind, properties gjson.Result) (relationship Relationship, err error) {
	relationship.Type = kind.Str
	relationship.Properties, err = parseProperties(properties)
	return relationship, err
}

// A Digest is the first 96 bits of a SHA-256.
type Digest [12]byte

// Digest identifies a node's content.
func (c Content) Digest() Digest {
	return digestOf(append(make([]byte, 0, 2048), c...))
}

// DigestBetween identifies a relationship's content together with its ends.
func (c Content) DigestBetween(start, end Entity) Digest {
	b := append(append(make([]byte, 0, 512), c...), ' ')
	return digestOf(end.append(append(start.append(b), ' ')))
}

func digestOf(b []byte) Digest {
	sum := sha256.Sum256(b)
	return Digest(sum[:len(Digest{})])
}

// Short returns the first 64 bits.
func (d Digest) Short() Hash { return Hash(binary.BigEndian.Uint64(d[:])) }

func (d Digest) String() string { return hex.EncodeToString(d[:]) }

// A Hash is the first 64 bits of a SHA-256.
type Hash uint64

func hashOf(b []byte) Hash { return digestOf(b).Short() }

// Term is the hash as the signed number that Elasticsearch indexes.
func (h Hash) Term() int64 { return int64(h) }
