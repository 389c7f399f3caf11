package format

import "fmt"

// A Kind says what a document holds. Its value is the letter that a Header stores.
type Kind byte

// The kinds of document. A function that only tells nodes from relationships takes KindNode for all nodes, context
// nodes included.
const (
	KindNode         Kind = 'n' // a node archived in its own right
	KindContextNode  Kind = 'c' // a node that is not due: context, or only the end of a due relationship
	KindRelationship Kind = 'r' // a relationship
)

var kindNames = map[Kind]string{KindNode: "node", KindContextNode: "context", KindRelationship: "relationship"}

func (k Kind) String() string { return kindNames[k] }

// MarshalText gives the kind as a word.
func (k Kind) MarshalText() ([]byte, error) { return []byte(k.String()), nil }

// UnmarshalText reads what MarshalText wrote.
func (k *Kind) UnmarshalText(text []byte) error {
	for kind, name := range kindNames {
		if name == string(text) {
			*k = kind
			return nil
		}
	}
	return fmt.Errorf("%q is not a kind of document", text)
}
