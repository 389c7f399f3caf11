// Package usererror has the error that coldgraph shows to people: what failed, why, and how to put it right.
//
// The parts of a message are kept apart until Error joins them, so that no code has to read or edit an error's text.
// A caller that knows a setting by another name, or that shows the hint on a line of its own, works with the fields.
package usererror

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
)

// An Error reads "origin: setting: operation: cause; hint", without the parts that are empty. No part holds a secret.
type Error struct {
	// Origin is where the setting was read, as far as that is known.
	Origin Origin
	// Setting is the key, flag or request field at fault, such as "archive.rules[0].time", "--label" or "retain".
	Setting string
	// SettingImplied leaves Setting out of the text, because the cause is clear without it.
	SettingImplied bool

	Operation string // what was being done, such as "list the indices"
	Cause     string // what went wrong
	Hint      string // what the user can do about it

	// Invalid says that the user's input is at fault, and not a server. The program then exits with code 2.
	Invalid bool
	// Err is what errors.Is and errors.As find under this error. Its text is not shown.
	Err error
}

// An Origin is either a place in a settings file or an environment variable.
type Origin struct {
	File     string
	Line     int // 0 if unknown
	Variable string
}

// String returns the variable, or else the file and the line.
func (o Origin) String() string {
	switch {
	case o.Variable != "":
		return o.Variable
	case o.Line > 0:
		return joinNonEmpty(" ", o.File, fmt.Sprintf("line %d", o.Line))
	}
	return o.File
}

// New returns an error with a cause and a hint.
func New(cause, hint string) *Error {
	return &Error{Cause: cause, Hint: hint}
}

// Invalid returns an error that refuses the value of a setting.
func Invalid(setting, cause, hint string) *Error {
	return &Error{Setting: setting, Cause: cause, Hint: hint, Invalid: true}
}

// Error joins all the parts.
func (e *Error) Error() string {
	return e.safe(joinNonEmpty("; ", e.Problem(), e.Hint))
}

// Problem is the text without the hint.
func (e *Error) Problem() string {
	setting := e.Setting
	if e.SettingImplied || e.Origin.Variable != "" { // a variable's name says which setting it is
		setting = ""
	}
	return e.safe(joinNonEmpty(": ", e.Origin.String(), setting, e.Operation, e.Cause))
}

// Message is the text without the origin and the setting, for showing beside the field at fault.
func (e *Error) Message() string {
	problem := joinNonEmpty(": ", e.Operation, e.Cause)
	return e.safe(joinNonEmpty("; ", problem, e.Hint))
}

// Unwrap returns Err.
func (e *Error) Unwrap() error { return e.Err }

// Explain makes an Error an Explainer.
func (e *Error) Explain() *Error { return e }

// safe makes the text about invalid input printable, since it may repeat that input.
func (e *Error) safe(text string) string {
	if e.Invalid {
		return Printable(text)
	}
	return text
}

// IsInvalid reports whether err, or an error under it, blames the user's input.
func IsInvalid(err error) bool {
	found, ok := errors.AsType[*Error](err)
	return ok && (found.Invalid || IsInvalid(found.Err))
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

func joinNonEmpty(separator string, parts ...string) string {
	var present []string
	for _, part := range parts {
		if part != "" {
			present = append(present, part)
		}
	}
	return strings.Join(present, separator)
}
