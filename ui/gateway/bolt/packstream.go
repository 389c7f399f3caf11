package bolt

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"maps"
	"slices"
)

// Values are encoded in PackStream. Each begins with a marker. A "tiny" marker has the size in its low four bits. The
// others come in threes, for a size in the next 1, 2 or 4 bytes.
const (
	highNibble = 0xF0
	lowNibble  = 0x0F

	tinyString = 0x80
	tinyList   = 0x90
	tinyMap    = 0xA0
	tinyStruct = 0xB0

	null      = 0xC0
	float     = 0xC1
	falseMark = 0xC2
	trueMark  = 0xC3
	int8Mark  = 0xC8
	int64Mark = 0xCB
	bytes8    = 0xCC
	string8   = 0xD0
	list8     = 0xD4
	map8      = 0xD8

	minusOne = 0xFF // A small integer is its own marker.
)

// A valueKind says what the size in a value's header counts.
type valueKind int

const (
	kindOther  valueKind = iota // bytes
	kindString                  // bytes
	kindList                    // values
	kindMap                     // pairs of a string and a value
	kindStruct                  // values, which follow a tag of one byte
)

// readHeader reads a value up to its content.
func readHeader(r io.Reader) (kind valueKind, size int64, err error) {
	first, err := readUnsigned(r, 1)
	if err != nil {
		return kindOther, 0, err
	}
	marker := byte(first)
	switch marker & highNibble {
	case tinyString:
		return kindString, first & lowNibble, nil
	case tinyList:
		return kindList, first & lowNibble, nil
	case tinyMap:
		return kindMap, first & lowNibble, nil
	case tinyStruct:
		return kindStruct, first & lowNibble, nil
	}
	switch {
	case marker < tinyString || marker >= highNibble, marker == null, marker == falseMark, marker == trueMark:
		return kindOther, 0, nil
	case marker == float:
		return kindOther, 8, nil
	case marker >= int8Mark && marker <= int64Mark:
		return kindOther, 1 << (marker - int8Mark), nil
	}
	for _, family := range sizedFamilies {
		if marker >= family.first && marker < family.first+3 {
			size, err = readUnsigned(r, 1<<(marker-family.first))
			return family.kind, size, err
		}
	}
	return kindOther, 0, fmt.Errorf("%w: %#x marks no value", ErrMalformed, marker)
}

var sizedFamilies = []struct {
	first byte
	kind  valueKind
}{{bytes8, kindOther}, {string8, kindString}, {list8, kindList}, {map8, kindMap}}

func readUnsigned(r io.Reader, width int) (int64, error) {
	var buffer [4]byte
	if _, err := io.ReadFull(r, buffer[len(buffer)-width:]); err != nil {
		return 0, truncated(err)
	}
	return int64(binary.BigEndian.Uint32(buffer[:])), nil
}

func truncated(err error) error { return fmt.Errorf("%w: a value breaks off (%w)", ErrMalformed, err) }

// readString returns ErrTooLarge for one over maxBytes. It allocates only for bytes that really arrive.
func readString(r io.Reader, maxBytes int) (string, error) {
	kind, size, err := readHeader(r)
	switch {
	case err != nil:
		return "", err
	case kind != kindString:
		return "", fmt.Errorf("%w: a string is missing", ErrMalformed)
	case size > int64(maxBytes):
		return "", ErrTooLarge
	}
	text, err := io.ReadAll(io.LimitReader(r, size))
	if err == nil && int64(len(text)) < size {
		err = truncated(io.ErrUnexpectedEOF)
	}
	return string(text), err
}

// skipValue counts the values that are still owed, and does not recurse, so that deep nesting costs no stack.
func skipValue(r *bytes.Buffer) error {
	for owed := int64(1); owed > 0; owed-- {
		kind, size, err := readHeader(r)
		if err != nil {
			return err
		}
		skipped := int64(0)
		switch kind {
		case kindOther, kindString:
			skipped = size
		case kindList:
			owed += size
		case kindMap:
			owed += 2 * size
		case kindStruct:
			skipped = 1
			owed += size
		}
		if skipped > int64(r.Len()) {
			return truncated(io.ErrUnexpectedEOF)
		}
		r.Next(int(skipped))
	}
	return nil
}

// A Map holds its values as they are encoded, so that those which the gateway does not know pass unchanged.
type Map map[string][]byte

func decodeMap(encoded []byte) (Map, error) {
	r := bytes.NewBuffer(encoded)
	kind, size, err := readHeader(r)
	if err != nil {
		return nil, err
	}
	if kind != kindMap {
		return nil, fmt.Errorf("%w: a map is missing", ErrMalformed)
	}
	entries := Map{}
	for range size {
		key, err := readString(r, len(encoded))
		if err != nil {
			return nil, err
		}
		rest := r.Bytes()
		if err := skipValue(r); err != nil {
			return nil, err
		}
		entries[key] = rest[:len(rest)-r.Len()]
	}
	return entries, nil
}

// Text returns the value of a key, or "" if that is no string.
func (m Map) Text(key string) string {
	text, _ := readString(bytes.NewReader(m[key]), len(m[key]))
	return text
}

func (m Map) encode() []byte {
	encoded := encodeHeader(tinyMap, map8, len(m))
	for _, key := range slices.Sorted(maps.Keys(m)) {
		encoded = append(encoded, encodeString(key)...)
		encoded = append(encoded, m[key]...)
	}
	return encoded
}

func encodeString(text string) []byte {
	return append(encodeHeader(tinyString, string8, len(text)), text...)
}

// encodeHeader takes the tiny marker of a kind, and the first of its other three.
func encodeHeader(tiny, first byte, size int) []byte {
	switch {
	case size <= lowNibble:
		return []byte{tiny | byte(size)}
	case size < 1<<8:
		return []byte{first, byte(size)}
	case size < 1<<16:
		return binary.BigEndian.AppendUint16([]byte{first + 1}, uint16(size))
	default:
		return binary.BigEndian.AppendUint32([]byte{first + 2}, uint32(size))
	}
}
