package docker

import "strings"

// A startFailure is a known reason why the engine could not start a container. The zero value is any other.
type startFailure int

const (
	portTaken startFailure = iota + 1
	noSuchAddress
	noBash
)

// classifyStartFailure is the only place that reads the text of the engine's errors. The API has no code for these
// failures, and the engine may be on another host, whose ports and addresses cannot be tried from here. The words for
// a taken port depend on who holds it and on the platform.
func classifyStartFailure(err error) startFailure {
	text := strings.ToLower(err.Error())
	switch {
	case strings.Contains(text, "address already in use"),
		strings.Contains(text, "port is already allocated"),
		strings.Contains(text, "only one usage of each socket address"):
		return portTaken
	case strings.Contains(text, "assign requested address"):
		return noSuchAddress
	case strings.Contains(text, "executable file not found"):
		return noBash
	}
	return 0
}
