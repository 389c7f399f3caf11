package config

import (
	"encoding"
	"fmt"
	"log/slog"
	"math"
	"reflect"
	"strconv"
	"strings"
)

var booleans = map[string]bool{
	"true": true, "yes": true, "on": true, "1": true,
	"false": false, "no": false, "off": false, "0": false,
}

var logLevels = map[string]slog.Level{
	"debug": slog.LevelDebug, "info": slog.LevelInfo, "warn": slog.LevelWarn, "warning": slog.LevelWarn, "error": slog.LevelError,
}

func isSecret(target reflect.Value) bool { return target.Type() == reflect.TypeFor[Secret]() }

// isScalar reports whether a setting is read from one piece of text.
func isScalar(target reflect.Value) bool {
	_, fromText := target.Addr().Interface().(encoding.TextUnmarshaler)
	kind := target.Kind()
	return fromText || kind != reflect.Struct && kind != reflect.Slice && kind != reflect.Map
}

// setScalar reads a setting from its text, so that a bare value, a quoted one and a variable mean the same.
func setScalar(target reflect.Value, raw string) (err error) {
	text := strings.TrimSpace(raw)
	var known bool
	switch setting := target.Addr().Interface().(type) {
	case *Secret:
		*setting = Secret(strings.TrimRight(raw, "\r\n"))
	case *string:
		*setting = text
	case *bool:
		if *setting, known = booleans[strings.ToLower(text)]; !known {
			return fmt.Errorf("%.40q is not a switch; write true or false", text)
		}
	case *int:
		if *setting, err = strconv.Atoi(strings.ReplaceAll(text, "_", "")); err != nil {
			return fmt.Errorf("%.40q is not a whole number in range; write digits alone, as in 5000", text)
		}
	case *float64:
		if *setting, err = strconv.ParseFloat(text, 64); err != nil || math.IsNaN(*setting) || math.IsInf(*setting, 0) {
			return fmt.Errorf("%.40q is not a number; write it without a unit or separators, as in 25 or 2.5", text)
		}
	case *slog.Level:
		if *setting, known = logLevels[strings.ToLower(text)]; !known {
			return fmt.Errorf("%.40q is not a level; write debug, info, warn or error", text)
		}
	case encoding.TextUnmarshaler:
		return setting.UnmarshalText([]byte(text))
	default:
		panic("config: no way to read a " + target.Type().String())
	}
	return nil
}
