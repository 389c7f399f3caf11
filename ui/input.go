package ui

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

// unreadable refuses a request that is too large or malformed. The hint is for a malformed one.
func unreadable(err error, hint string) error {
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return refuse(http.StatusRequestEntityTooLarge,
			"the request is over the limit of %d KiB; send less", maxRequestBytes>>10)
	}
	return refuse(http.StatusBadRequest, "the request cannot be read (%.200v); %s", err, hint)
}

// parseForm fills r.Form from the query and the body.
func parseForm(r *http.Request) error {
	if err := r.ParseForm(); err != nil {
		return unreadable(err, "encode its values as a browser does")
	}
	return nil
}

// parseQuery fills r.Form from the query alone, for the API. It refuses an unknown parameter, since a misspelt filter
// would select more.
func parseQuery(r *http.Request, known []string) (err error) {
	if err := refuseKeyInAddress(r); err != nil {
		return err
	}
	r.Form, err = url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return unreadable(err, "encode its values as a browser does")
	}
	hint := "this route takes none"
	if len(known) > 0 {
		hint = "use " + strings.Join(known, ", ")
	}
	for _, name := range slices.Sorted(maps.Keys(r.Form)) {
		if !slices.Contains(known, name) {
			return refuseField(fmt.Sprintf("%.60s", name), fmt.Sprintf("%.60q is not a parameter here; %s", name, hint))
		}
	}
	return nil
}

// readJSON decodes a body of one JSON object, or none. It refuses an unknown member, since a misspelt filter would
// select more. The example is shown to whoever sends something else.
func readJSON(r *http.Request, into any, example string) error {
	decoder := json.NewDecoder(r.Body)
	decoder.DisallowUnknownFields()
	err := decoder.Decode(into)
	if errors.Is(err, io.EOF) {
		return nil
	}
	if err == nil {
		err = expectEnd(decoder)
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return refuseMismatch(mismatch, example)
	}
	if err != nil {
		return unreadable(err, "send one JSON object, such as "+example)
	}
	return nil
}

func expectEnd(decoder *json.Decoder) error {
	_, err := decoder.Token()
	switch {
	case errors.Is(err, io.EOF):
		return nil
	case err == nil:
		return errors.New("more follows the object")
	default:
		return err
	}
}

// refuseMismatch names a member of the wrong type, without the Go types that the decoder's own error mentions.
func refuseMismatch(mismatch *json.UnmarshalTypeError, example string) error {
	path := strings.TrimPrefix(mismatch.Field, "Request.") // It includes the name of an embedded struct.
	member, _, _ := strings.Cut(path, ".")
	return refuseField(member, fmt.Sprintf(
		"the request cannot be read (%s cannot be a JSON %s); send one JSON object, such as %s",
		cmp.Or(member, "it"), mismatch.Value, example))
}

// readSnapshotForm reads the form for a new snapshot.
func readSnapshotForm(r *http.Request) (snapshot.Request, error) {
	if err := refuseKeyInAddress(r); err != nil {
		return snapshot.Request{}, err
	}
	if err := parseForm(r); err != nil {
		return snapshot.Request{}, err
	}
	return snapshotRequestOf(r.Form)
}

// refuseKeyInAddress keeps people from relying on links with a subject's key, which proxies and browsers would record.
func refuseKeyInAddress(r *http.Request) error {
	if r.URL.Query().Get("subject") != "" {
		return refuseField("subject", "subject: a key does not belong in an address; send it in the body of a POST")
	}
	return nil
}

// snapshotRequestOf reads the values of that form, or the query of an estimate.
func snapshotRequestOf(values url.Values) (snapshot.Request, error) {
	neighbors, err := boolValue(values, "neighbors")
	if err != nil {
		return snapshot.Request{}, err
	}
	all, err := boolValue(values, "all")
	if err != nil {
		return snapshot.Request{}, err
	}
	return snapshot.Request{
		Name:      textValue(values, "name"),
		From:      textValue(values, "from"),
		To:        textValue(values, "to"),
		All:       all,
		Retain:    textValue(values, "retain"),
		Labels:    values["label"],
		Types:     values["type"],
		Neighbors: neighbors,
		Context:   textValue(values, "context"),
		Subjects:  lineValues(values, "subject"),
		Along:     lineValues(values, "along"),
	}, nil
}

// lineValues returns the lines of a text area that are not blank.
func lineValues(values url.Values, name string) []string {
	var lines []string
	for line := range strings.Lines(strings.Join(values[name], "\n")) {
		if line = strings.TrimSpace(line); line != "" {
			lines = append(lines, line)
		}
	}
	return lines
}

func textValue(values url.Values, name string) string {
	return strings.TrimSpace(values.Get(name))
}

// boolValue is false for a parameter that is left out, and true for one that is given without a value.
func boolValue(values url.Values, name string) (bool, error) {
	text := textValue(values, name)
	if text == "" {
		return values.Has(name), nil
	}
	value, err := strconv.ParseBool(text)
	if err != nil {
		return false, refuseField(name, name+": write true or false")
	}
	return value, nil
}
