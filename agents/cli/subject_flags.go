package cli

import (
	"context"
	"log/slog"

	"github.com/spf13/cobra"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/subject"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

// subjectFlags are the flags that name some nodes, and the paths from them to their data.
type subjectFlags struct {
	subjects []string
	along    []string
}

func (f *subjectFlags) register(command *cobra.Command) {
	flags := command.Flags()
	flags.StringArrayVar(&f.subjects, subject.FieldSubject, nil,
		"one node, as `Label:key=value`, by a key that any of its versions had (repeatable)")
	flags.StringArrayVar(&f.along, subject.FieldAlong, nil,
		"also what this `path` reaches from the subject, such as '-OWNS->-SENT->' (repeatable)")
}

// request parses the flags, for a command that must find every node with the key.
func (f *subjectFlags) request() (subject.Request, error) {
	request, err := subject.ParseRequest(f.subjects, f.along)
	request.Exhaustive = true
	return request, blameSubjectFlag(err)
}

// resolveSubject finds a request's nodes in the archive, and warns of each key that several have had.
func resolveSubject(ctx context.Context, archive archival.Archive, request subject.Request) (subject.Selection, error) {
	selection, warnings, err := subject.Resolve(ctx, archive, request)
	for _, warning := range warnings {
		slog.Warn(warning)
	}
	return selection, blameSubjectFlag(err)
}

// blameSubjectFlag names the flag in an error about a subject or a path, and returns any other as it is.
func blameSubjectFlag(err error) error {
	if subject.IsRefusal(err) {
		return blameFlag(usererror.From(err))
	}
	return err
}
