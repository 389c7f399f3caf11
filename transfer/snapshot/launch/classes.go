package launch

import _ "embed" // for the script

// A class data archive holds an image's Java classes as a JVM has them once they are loaded, which takes a third off
// each start. It has nothing of any snapshot. An engine may keep one for each image, in a volume that it mounts
// read-only at ClassesDir. While that is empty, a build lists the classes that it loads in ClassListsDir.
const (
	ClassesDir    = "/classes"
	ClassListsDir = stateDir + "/class-lists"
)

//go:embed classes.sh
var classesScript string

// ClassesCommand returns the command that makes an image's class data archive. Its container must have the volume for
// that at DataDir, and a copy of a build's ClassListsDir in LogsDir.
func ClassesCommand() []string { return []string{"bash", "-c", classesScript, "classes.sh"} }
