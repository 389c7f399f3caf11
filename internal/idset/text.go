package idset

import (
	"encoding/base64"
	"encoding/binary"
	"strings"
)

// MarshalText gives Roaring's portable form for 64 bits. If there are hashed ids, a space follows, and then each in 8
// big-endian bytes. Both parts are in Base64.
func (s *Set) MarshalText() ([]byte, error) {
	s.bitmap.RunOptimize()
	bitmap, err := s.bitmap.ToBase64()
	if err != nil || len(s.hashed) == 0 {
		return []byte(bitmap), err
	}
	hashed, err := binary.Append(nil, binary.BigEndian, s.sortedHashed())
	return base64.StdEncoding.AppendEncode([]byte(bitmap+" "), hashed), err
}

// UnmarshalText reads what MarshalText wrote.
func (s *Set) UnmarshalText(text []byte) error {
	bitmap, encoded, _ := strings.Cut(string(text), " ")
	if _, err := s.bitmap.FromBase64(bitmap); err != nil {
		return err
	}
	hashed, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		return err
	}
	for ; len(hashed) >= 8; hashed = hashed[8:] {
		s.Add(int64(binary.BigEndian.Uint64(hashed)))
	}
	return s.bitmap.Validate()
}
