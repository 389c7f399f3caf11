// Package launch has the steps that turn a container of the official Neo4j image into a snapshot's server. An engine
// creates the container with [Command], attaches to it, and calls [Build].
//
// Starting JVMs is most of the wait for a small snapshot, so one container does the whole build and then serves. Its
// command is start.sh, which takes turns with Build over the container's standard streams:
//
//  1. Build tells the script to proceed, and the script reports the image's edition and version.
//  2. Build uploads the export and the settings, and tells it to proceed. The script runs the importer.
//  3. If there are indexes or a patch, the script starts a writable server. Build writes them, and tells it to proceed.
//  4. The script becomes the read-only server. Build verifies that, and uploads the expiry.
//
// From then on the container stops itself when it expires. If it is started again before that, it only serves.
//
// Beyond the image's documented interface, this relies on bash and awk, on the name of the kernel's jar, on
// `neo4j console --dry-run`, and on the format of auth.ini. If one of them changes, the build fails.
package launch
