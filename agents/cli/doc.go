// Package cli is the command line: commands, flags and exit codes. It loads the settings, has package app build what a
// command needs from them, and has package render turn the result into text.
//
// # Adding a command
//
// A command is a file of its name, such as verify.go or snapshot_create.go, with three parts:
//
//   - an options struct, such as verifyOptions, that holds its flags;
//   - a constructor, such as newVerifyCommand, that declares its help text and its flags;
//   - a run function, such as runVerify, that does the work.
//
// List the constructor in newRootCommand, in root.go, or in the constructor of its parent command. Describe the command
// in docs/commands.md. Give it cobra.NoArgs unless it takes arguments, and no PersistentPreRunE, which would replace
// the root's. If its work needs a new package, list that in the layers in scripts/architecture.
//
// A run function starts with the helper that gives it what it needs: program.loadSettings, program.openArchive, openJob
// for both servers, or program.newDaemon for a command that keeps running.
//
// A run function prints its result with printResult, which also serves --json, and writes nothing else to standard
// output. Progress, questions and logs go to the console, which is standard error. It returns an error rather than
// printing it: exit.go prints every error and chooses the exit code. usagef and incompletef make the errors that have
// an exit code of their own.
package cli
