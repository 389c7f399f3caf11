package app

import (
	"fmt"
	"os"
	"os/user"

	"github.com/coldgraph/coldgraph/archival/audit"
)

// Operator names the user of this process for a record, as "ann@host". It is the system's word, and no login.
func Operator() string {
	host, _ := os.Hostname()
	current, err := user.Current()
	if err != nil { // A container's user may have no name.
		return fmt.Sprintf("uid %d@%s", os.Getuid(), host)
	}
	return current.Username + "@" + host
}

// CommandCaller is whom the access log names for a command.
func CommandCaller() audit.Caller { return audit.Caller{User: Operator(), Via: audit.ViaCLI} }
