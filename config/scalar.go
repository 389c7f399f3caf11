package config

import (
	"encoding"
	"fmt"
	"log/slog"
	"math"
	"reflect"
	"strconv"
	"strings"

	"github.com/coldgraph/coldgraph/internal/usererror"
)

func isSecret(target reflect.Value) bool { return target.Type() == reflect.TypeFor[Secret]() }

// isScalar reports whether a setting is read from one piece of text.
func isScalar(target reflect.Value) bool {
	if _, readsText := target.Addr().Interface().(encoding.TextUnmarshaler); readsText {
		return true
	}
	kind := target.Kind()
	return kind != reflect.Struct && kind != reflect.Slice && kind != reflect.Map
}

// setScalar reads a setting from its text, so that a bare value, a quoted one and a variable mean the same.
func setScalar(target reflect.Value, raw string) (err error) {
	text := strings.TrimSpace(raw)
	switch setting := target.Addr().Interface().(type) {
	case *Secret:
		*setting = parseSecret(raw)
	case *string:
		*setting = text
	case *bool:
		*setting, err = parseBool(text)
	case *int:
		*setting, err = parseInt(text)
	case **int:
		*setting = new(int)
		**setting, err = parseInt(text)
	case *float64:
		*setting, err = parseFloat(text)
	case *slog.Level:
		*setting, err = parseLogLevel(text)
	case encoding.TextUnmarshaler:
		err = setting.UnmarshalText([]byte(text))
	default:
		panic("config: no way to read a " + target.Type().String())
	}
	return err
}

// parseSecret drops only the line breaks at the end, since a space may be part of a secret.
func parseSecret(text string) Secret { return Secret(strings.TrimRight(text, "\r\n")) }

func parseBool(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "true", "yes", "on", "1":
		return true, nil
	case "false", "no", "off", "0":
		return false, nil
	}
	return false, usererror.New(fmt.Sprintf("%.40q is not a switch", text), "write true or false")
}

func parseInt(text string) (int, error) {
	n, err := strconv.Atoi(strings.ReplaceAll(text, "_", ""))
	if err != nil {
		cause := fmt.Sprintf("%.40q is not a whole number in range", text)
		return 0, usererror.New(cause, "write digits alone, as in 5000")
	}
	return n, nil
}

func parseFloat(text string) (float64, error) {
	n, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(n) || math.IsInf(n, 0) {
		cause := fmt.Sprintf("%.40q is not a number", text)
		return 0, usererror.New(cause, "write it without a unit or separators, as in 25 or 2.5")
	}
	return n, nil
}

func parseLogLevel(text string) (slog.Level, error) {
	switch strings.ToLower(text) {
	case "debug":
		return slog.LevelDebug, nil
	case "info":
		return slog.LevelInfo, nil
	case "warn", "warning":
		return slog.LevelWarn, nil
	case "error":
		return slog.LevelError, nil
	}
	return slog.LevelInfo, usererror.New(fmt.Sprintf("%.40q is not a level", text), "write debug, info, warn or error")
}
