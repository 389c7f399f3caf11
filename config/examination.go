package config

import (
	"slices"
	"strings"

	"github.com/coldgraph/coldgraph/internal/usererror"
)

// An Examination is settings with all of their faults. Use only the parts of Config that are Sound.
type Examination struct {
	Config *Config
	File   string // empty if there is none
	Faults []*usererror.Error

	origins map[string]usererror.Origin // by key, for the settings that were set
}

// Sound reports whether each key, which may be a section, holds what the user meant.
func (e *Examination) Sound(keys ...string) bool {
	return !slices.ContainsFunc(keys, e.inDoubt)
}

func (e *Examination) inDoubt(key string) bool {
	for _, fault := range e.Faults {
		if overlap(fault.Setting, key) {
			return true
		}
		// A fault without a key, such as a syntax error, may have kept a section from being read. The section's
		// defaults may then name another server than the one that was meant.
		if fault.Setting == "" && !e.sectionIsSet(key) {
			return true
		}
	}
	return false
}

// sectionIsSet reports whether the key's section was read from the file, or a variable names its server.
func (e *Examination) sectionIsSet(key string) bool {
	section, _, _ := strings.Cut(key, ".")
	for _, evidence := range []string{section, section + ".url", section + ".docker_host"} {
		if _, isSet := e.origins[evidence]; isSet {
			return true
		}
	}
	return false
}

// result returns the settings, or else their first fault.
func (e *Examination) result() (*Config, error) {
	if len(e.Faults) > 0 {
		return nil, e.Faults[0]
	}
	return e.Config, nil
}
