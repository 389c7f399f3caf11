package config

import (
	"fmt"
	"strings"
	"unicode"
)

// Error is a setting that cannot be used. Its message is one line, and never holds a secret.
type Error struct {
	File     string // where the setting was read, as far as that is known
	Line     int
	Variable string
	Key      string // such as "archive.rules[0].time"
	Cause    string
	Mend     string // empty where Cause ends with it
}

func (e *Error) Error() string {
	var parts []string
	switch {
	case e.Variable != "":
		parts = append(parts, e.Variable)
	case e.Line > 0:
		parts = append(parts, strings.TrimSpace(fmt.Sprintf("%s line %d", e.File, e.Line)))
	case e.File != "":
		parts = append(parts, e.File)
	}
	if e.Key != "" && e.Variable == "" {
		parts = append(parts, e.Key)
	}
	message := strings.Join(append(parts, e.Cause), ": ")
	if e.Mend != "" {
		message += "; " + e.Mend
	}
	return Printable(message)
}

// Printable puts a question mark for each character that a terminal would obey or hide.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return '?'
	}, text)
}
