package bolt

import (
	"maps"
	"slices"
)

// A Message is a structure as it is encoded, or the start of one. Its head is a marker with the number of its fields,
// and then its kind.
type Message []byte

const headBytes = 2

// A Kind says what a message is.
type Kind byte

// The kinds that the gateway tells apart.
const (
	Hello    Kind = 0x01
	Reset    Kind = 0x0F
	Run      Kind = 0x10
	Begin    Kind = 0x11
	Commit   Kind = 0x12
	Rollback Kind = 0x13
	Pull     Kind = 0x3F
	Logon    Kind = 0x6A

	Success Kind = 0x70
	Record  Kind = 0x71
	Failure Kind = 0x7F
)

// Kind returns the message's kind.
func (m Message) Kind() Kind { return Kind(m[1]) }

// Map returns the first field of a message whose first field is a map, such as HELLO, LOGON or FAILURE.
func (m Message) Map() (Map, error) { return decodeMap(m[headBytes:]) }

func newMessage(kind Kind, fields ...[]byte) Message {
	head := []byte{tinyStruct | byte(len(fields)), byte(kind)}
	return slices.Concat(head, slices.Concat(fields...))
}

// NewMessage returns a message with one map.
func NewMessage(kind Kind, entries Map) Message { return newMessage(kind, entries.encode()) }

// A Login is a user and a password.
type Login struct{ User, Password string }

// Login returns that of a HELLO or a LOGON. It is empty for any scheme but "basic".
func (m Map) Login() Login {
	if m.Text("scheme") != "basic" {
		return Login{}
	}
	return Login{User: m.Text("principal"), Password: m.Text("credentials")}
}

// WithLogin returns the map of a HELLO or a LOGON with another login in it.
func (m Map) WithLogin(login Login) Map {
	changed := Map{}
	maps.Copy(changed, m)
	delete(changed, "realm")
	delete(changed, "parameters")
	changed["scheme"] = encodeString("basic")
	changed["principal"] = encodeString(login.User)
	changed["credentials"] = encodeString(login.Password)
	return changed
}

// Greeting answers a HELLO as a release of Neo4j would.
func Greeting(release, connectionID string) Message {
	return NewMessage(Success, Map{
		"server":        encodeString("Neo4j/" + release),
		"connection_id": encodeString(connectionID),
		"hints":         Map{}.encode(),
	})
}

// Refusal returns a FAILURE with one of Neo4j's status codes.
func Refusal(version Version, code, text string) Message {
	entries := Map{"message": encodeString(text)}
	if !version.AtLeast(Version{5, 7}) {
		entries["code"] = encodeString(code)
		return NewMessage(Failure, entries)
	}
	const generalProcessingException = "50N42"
	entries["neo4j_code"] = encodeString(code)
	entries["gql_status"] = encodeString(generalProcessingException)
	entries["description"] = encodeString("error: " + text)
	return NewMessage(Failure, entries)
}

// NewRun returns a RUN without parameters.
func NewRun(query string) Message {
	return newMessage(Run, encodeString(query), Map{}.encode(), Map{}.encode())
}

// Query returns the messages that run a query, and ask for all of its rows.
func Query(query string) []Message {
	return []Message{NewRun(query), NewMessage(Pull, Map{"n": {minusOne}})}
}

// ReadQuery reads the text of the RUN whose head was just read. If that is over maxBytes, it fails with ErrTooLarge.
func (r *Reader) ReadQuery(maxBytes int) (string, error) { return readString(r, maxBytes) }

// StartOfRun returns a RUN up to its parameters.
func StartOfRun(head Message, query string) Message {
	return slices.Concat(head, encodeString(query))
}
