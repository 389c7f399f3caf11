package cli

import (
	"encoding/json"
	"io"
	"strings"
)

// printResult prints a command's result on standard output: the value under --json, and otherwise what writeText
// writes.
func (p *program) printResult(value any, writeText func(io.Writer)) error {
	if p.json {
		return p.printJSON(value)
	}
	var text strings.Builder
	writeText(&text)
	_, err := io.WriteString(p.stdout, text.String())
	return err
}

func (p *program) printJSON(value any) error {
	p.jsonPrinted = true
	encoder := json.NewEncoder(p.stdout)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}
