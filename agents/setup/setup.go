// Package setup does the work of `coldgraph init`: it writes a commented settings file with the rules and keys that a
// survey of the source proposes, and sums that file up for a person. Package probe makes the survey.
package setup

import (
	"errors"
	"io/fs"
	"os"

	"github.com/coldgraph/coldgraph/archival/probe"
	"github.com/coldgraph/coldgraph/config"
)

// A Result names the file that was written, and the survey behind it. It is what `init --json` prints.
type Result struct {
	File string `json:"file"`
	*probe.Survey
}

// CheckNew returns fs.ErrExist if Write would refuse the path. A survey can take minutes, so ask before it.
func CheckNew(path string) error {
	if _, err := os.Lstat(path); err == nil {
		return fs.ErrExist
	}
	return nil
}

// Write creates the settings file. It leaves a whole new file or none, and fails with fs.ErrExist rather than
// overwrite one.
func Write(path string, settings *config.Config, survey *probe.Survey) (*Result, error) {
	text := settingsFile(settings, survey)
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return nil, err
	}
	_, writeErr := file.WriteString(text)
	closeErr := file.Close()
	if err := errors.Join(writeErr, closeErr); err != nil {
		_ = os.Remove(path)
		return nil, err
	}
	return &Result{File: path, Survey: survey}, nil
}
