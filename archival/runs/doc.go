// Package runs keeps the books of every run that writes to an archive: who may write, how far the run has come, and
// what it has done.
//
// A run is an archive run (copy and purge), a restore or an import. Each works in a [Session], which holds the
// [Lease]. Until the run is over, its state and its [Report] are part of the one [Control] record, so any process can
// be killed and the next one goes on from there. The report is then filed as a record of its own, and [Runs] finds it.
//
// The JSON of these types is a stored format, so some tags differ from the names of their fields. In particular, the
// tag "term" is the lease's duration, and [Control.Term] is stored as "epoch".
package runs
