package cli

import (
	"fmt"
	"log/slog"
	"time"

	"github.com/lmittmann/tint"

	"github.com/coldgraph/coldgraph/agents/cli/render"
	"github.com/coldgraph/coldgraph/config"
)

// configureLog sends the default logger to the console, in the level and the format of the settings.
func configureLog(console *console, settings config.Log) {
	var handler slog.Handler
	if settings.Format == "json" {
		handler = slog.NewJSONHandler(console, &slog.HandlerOptions{Level: settings.Level})
	} else {
		handler = tint.NewTextHandler(console, &tint.Options{
			Level:       settings.Level,
			TimeFormat:  time.RFC3339,
			NoColor:     !console.usesColor(),
			ReplaceAttr: escapeAttribute,
		})
	}
	slog.SetDefault(slog.New(handler))
}

// escapeAttribute escapes texts and errors. A server's message may quote the data, and that must not control the
// terminal.
func escapeAttribute(_ []string, attribute slog.Attr) slog.Attr {
	switch value := attribute.Value.Any().(type) {
	case string, error:
		return slog.String(attribute.Key, render.Escape(fmt.Sprint(value)))
	}
	return attribute
}
