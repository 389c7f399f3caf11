package testbed

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
)

// A Repository is a snapshot repository of one test's own.
type Repository struct {
	Name string

	server *Archive
}

// Repository registers one. When the test ends, it is unregistered; its few files go with the stack.
func (a *Archive) Repository() *Repository {
	a.t.Helper()
	r := &Repository{Name: "t" + randomName(), server: a}
	r.Register("")
	a.t.Cleanup(func() { _, _ = a.try(http.MethodDelete, "_snapshot/"+r.Name, "") })
	return r
}

// Register defines the repository anew, with more settings as JSON members, such as `"readonly": true`.
func (r *Repository) Register(settings string) {
	r.server.t.Helper()
	if settings != "" {
		settings = ", " + settings
	}
	definition := fmt.Sprintf(`{"type": "fs", "settings": {"location": %q%s}}`, r.Name, settings)
	r.server.Do(http.MethodPut, "_snapshot/"+r.Name, definition)
}

// Snapshots returns the sorted names of all that the repository has.
func (r *Repository) Snapshots() (names []string) {
	r.server.t.Helper()
	var answer struct{ Snapshots []struct{ Snapshot string } }
	listed := r.server.Do(http.MethodGet, "_snapshot/"+r.Name+"/_all", "")
	check(r.server.t, "list the snapshots", json.Unmarshal(listed, &answer))
	for _, snapshot := range answer.Snapshots {
		names = append(names, snapshot.Snapshot)
	}
	slices.Sort(names)
	return names
}

// Delete deletes a snapshot.
func (r *Repository) Delete(snapshot string) {
	r.server.t.Helper()
	r.server.Do(http.MethodDelete, "_snapshot/"+r.Name+"/"+snapshot, "")
}
