#!/usr/bin/env bash
# The command of a snapshot's container, which the image's entrypoint runs once it has applied its variables.
#
# The first start builds the snapshot. coldgraph is attached then: it reads the lines that begin with "coldgraph:", and
# sends a line whenever it has done its part. If coldgraph dies, the input ends, and so does the container.
set -eu
state=/data/coldgraph
conf=$NEO4J_HOME/conf/neo4j.conf

# configure FILE lets the settings in that file replace the image's.
configure() {
  local others
  others=$(awk -F= 'NR == FNR { ours[$1]; next } !($1 in ours)' "$1" "$conf")
  printf '%s\n' "$others" | cat - "$1" >"$conf"
}

# The server's command line takes a JVM to work out, so that is done once, beside the import.
import_files() {
  local arguments
  mapfile -d '' arguments <"$state/import-arguments"
  _JAVA_OPTIONS=$(<"$state/brief.options") neo4j console --dry-run >"$state/command" &
  _JAVA_OPTIONS=$(<"$state/build.options") neo4j-admin "${arguments[@]}"
  wait $!
  rm -r "$state/import"
}

# server OPTIONS becomes the server.
server() {
  _JAVA_OPTIONS=$(<"$state/$1.options")
  export _JAVA_OPTIONS
  eval "exec $(<"$state/command")"
}

# take_writes runs a server until coldgraph has written what CSV cannot carry.
take_writes() {
  configure "$state/writable.conf"
  echo "coldgraph: writable"
  server build &
  local pid=$!
  { read -r && touch "$state/written"; kill "$pid"; } <&0 &
  wait "$pid" || true
  [ -e "$state/written" ]
}

if [ -e "$state/expires" ]; then
  [ "$(date +%s)" -lt "$(<"$state/expires")" ] || { echo "This snapshot has expired." && exit; }
else
  mkdir "$state" "$state/import"
  mkdir -p /data/dbms
  echo "coldgraph:" "$NEO4J_HOME"/lib/neo4j-kernel-[0-9]*.jar
  read -r
  configure "$state/serving.conf"
  import_files
  [ ! -e "$state/writable.conf" ] || take_writes
  { read -r || kill 1; } <&0 &
fi
configure "$state/serving.conf"
echo "coldgraph: serving"
server serving
