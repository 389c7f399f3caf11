package bolt

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

func framed(messages ...Message) []byte {
	var wire bytes.Buffer
	writer := NewWriter(&wire)
	writer.Write(messages...)
	_ = writer.Flush()
	return wire.Bytes()
}

func readerOf(wire []byte) *Reader {
	return NewReader(bufio.NewReader(iotest.OneByteReader(bytes.NewReader(wire))))
}

func TestTheNewestCommonVersionIsChosen(t *testing.T) {
	current := Offer{0, 0, 1, 0xFF, 0, 8, 8, 5, 0, 2, 4, 4, 0, 0, 0, 3}
	cases := []struct {
		offer   Offer
		release string
		want    Version
	}{
		{current, "5.26.0", Version{5, 7}},
		{current, "2026.08.1", Version{5, 7}},
		{current, "5.20.0", Version{5, 4}},
		{current, "4.4.44", Version{4, 4}},
		{Offer{0, 2, 4, 4, 0, 0, 1, 4}, "5.26.0", Version{4, 4}},
		{Offer{0, 1, 6, 5}, "5.20.0", Version{}},
		{Offer{0, 0, 0, 3}, "5.26.0", Version{}},
	}
	for _, test := range cases {
		var answer bytes.Buffer
		got, err := test.offer.Answer(&answer, NewestOf(test.release))
		isRefused := errors.Is(err, ErrNoVersion)
		if got != test.want || !bytes.Equal(answer.Bytes(), got.encode()) || isRefused != (got == Version{}) {
			t.Errorf("%v to Neo4j %s: got %v and %v, want %v", test.offer, test.release, got, err, test.want)
		}
	}
}

func TestAQueryOfAnySizeIsPassedOnWhole(t *testing.T) {
	for _, size := range []int{0, 15, 16, 255, 256, maxChunkBytes - 6, maxChunkBytes, maxChunkBytes + 1, 200_000} {
		run := NewRun(strings.Repeat("x", size))
		keepAlive := []byte{0, 0}
		reader := readerOf(slices.Concat(keepAlive, framed(run)))
		head, _ := reader.ReadHead()
		query, err := reader.ReadQuery(size)
		if err != nil {
			t.Fatal(err)
		}
		var passed bytes.Buffer
		writer := NewWriter(&passed)
		if err := errors.Join(writer.WriteAndPassOn(StartOfRun(head, query), reader), writer.Flush()); err != nil {
			t.Fatal(err)
		}
		if got, _ := readerOf(passed.Bytes()).ReadMessage(len(run)); !bytes.Equal(got, run) {
			t.Errorf("a query of %d bytes is changed", size)
		}
	}
}

func TestAMessageThatBreaksOffGetsNoEnd(t *testing.T) {
	wire := framed(NewRun("RETURN 1"))
	for length := 2 + headBytes; length < len(wire); length++ {
		reader := readerOf(wire[:length])
		head, _ := reader.ReadHead()
		if err := NewWriter(io.Discard).WriteAndPassOn(head, reader); !errors.Is(err, io.ErrUnexpectedEOF) {
			t.Errorf("after %d bytes the error is %v", length, err)
		}
	}
}

// FuzzMap requires that a map keeps its other entries when it gets another login.
func FuzzMap(f *testing.F) {
	login := Login{User: "neo4j", Password: "secret"}
	f.Add(Map{}.WithLogin(Login{User: "q1/ann"}).encode())
	f.Add(Map{"routing": Map{"address": encodeString("host")}.encode(), "n": {minusOne}}.encode())
	f.Add(slices.Concat([]byte{tinyMap | 1, tinyString}, bytes.Repeat([]byte{tinyList | 1}, 5000), []byte{null}))
	f.Add([]byte{map8 + 2, 0xFF, 0xFF, 0xFF, 0xFF})
	f.Add([]byte{tinyMap | 1, tinyString, list8 + 2, 0xFF, 0xFF, 0xFF, 0xFF, float, tinyStruct | 1})
	f.Fuzz(func(t *testing.T, encoded []byte) {
		entries, err := decodeMap(encoded)
		if err != nil {
			return
		}
		changed := entries.WithLogin(login)
		again, err := NewMessage(Logon, changed).Map()
		if err != nil || again.Login() != login || !maps.EqualFunc(again, changed, bytes.Equal) {
			t.Errorf("%v comes back as %v, with the error %v", changed, again, err)
		}
	})
}

// FuzzReader requires that the server would get the very query that the gateway has read.
func FuzzReader(f *testing.F) {
	const maxBytes = 100
	f.Add(framed(Query("RETURN 1")...))
	f.Add(framed(NewRun(strings.Repeat("x", 2*maxBytes)), NewRun("")))
	f.Add([]byte{0, 1, tinyStruct | 3, 0, 3, byte(Run), tinyString | 1, 'x', 0, 0})
	f.Add([]byte{0xFF, 0xFF, tinyStruct | 3, byte(Run), string8 + 2, 0xFF, 0xFF, 0xFF, 0xFF})
	f.Fuzz(func(t *testing.T, wire []byte) {
		reader := readerOf(wire)
		for {
			head, err := reader.ReadHead()
			if err != nil {
				return
			}
			query, err := reader.ReadQuery(maxBytes)
			if err != nil {
				continue
			}
			server := readerOf(framed(StartOfRun(head, query)))
			_, _ = server.ReadHead()
			if got, err := server.ReadQuery(maxBytes); err != nil || got != query {
				t.Errorf("%q arrives as %q, with the error %v", query, got, err)
			}
		}
	})
}
