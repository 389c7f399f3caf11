package cli

import (
	"context"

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

// selection finds the nodes in the archive, and warns of each key that several have had. Without the flags it gives the
// zero Selection.
func (f *subjectFlags) selection(
	ctx context.Context, archive archival.Archive,
) (selection subject.Selection, warnings []string, err error) {
	request, err := subject.ParseRequest(f.subjects, f.along)
	if err != nil {
		return subject.Selection{}, nil, blameSubjectFlag(err)
	}
	selection, warnings, err = subject.Resolve(ctx, archive, request)
	return selection, warnings, blameSubjectFlag(err)
}

// blameSubjectFlag names the flag in an error about a subject or a path, and returns any other as it is.
func blameSubjectFlag(err error) error {
	if subject.IsRefusal(err) {
		return blameFlag(usererror.From(err))
	}
	return err
}
