package cli

import (
	"encoding/json"
	"io"
	"strings"
)

// result prints a command's outcome: value under --json, and otherwise what describe writes.
func (a *app) result(value any, describe func(io.Writer)) error {
	if a.json {
		return a.printJSON(value)
	}
	var text strings.Builder
	describe(&text)
	_, err := io.WriteString(a.out, text.String())
	return err
}

func (a *app) printJSON(value any) error {
	a.printed = true
	encoder := json.NewEncoder(a.out)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}
