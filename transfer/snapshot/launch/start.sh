#!/usr/bin/env bash
# The command of a snapshot's container, which the image's entrypoint runs once it has applied its variables.
#
# The first start builds the snapshot. coldgraph is attached then: it reads the lines that begin with "coldgraph:", and
# sends a line whenever it has done its part. If the input ends before there is an expiry, so does the container.
#
# Its argument is the script that stops the container once it has expired.
set -eu
state=/data/coldgraph
conf=$NEO4J_HOME/conf/neo4j.conf

# await_turn [OPTION...] waits for coldgraph's next line. Without one it stops the container, as its engine would.
await_turn() { read -r "$@" || { kill 1; exit 143; }; }

# configure FILE lets the settings in that file replace the image's.
configure() {
  local others
  others=$(awk -F= 'NR == FNR { ours[$1]; next } !($1 in ours)' "$1" "$conf")
  printf '%s\n' "$others" | cat - "$1" >"$conf"
}

# options NAME prints those options for a JVM, and those for the class data archive where the engine keeps one.
options() {
  cat "$state/$1.options"
  if [ -e /classes/classes.jsa ]; then
    echo " -XX:SharedArchiveFile=/classes/classes.jsa -XX:+VerifySharedSpaces"
  elif [ -d "$state/class-lists" ]; then
    echo " -XX:DumpLoadedClassList=$state/class-lists/%p"
  fi
}

# The server's command line takes a JVM to work out, so that is done once, beside the import.
begin_import() {
  local arguments
  mapfile -d '' arguments <"$state/import-arguments"
  _JAVA_OPTIONS=$(options build) neo4j-admin "${arguments[@]}" &
  importer=$!
  # This one gets no class data archive, since a JVM that cannot use it says so on the output.
  _JAVA_OPTIONS=$(<"$state/brief.options") neo4j console --dry-run >"$state/command"
}

await_import() {
  wait "$importer"
  rm -r "$state/import"
}

# server OPTIONS becomes the server.
server() {
  _JAVA_OPTIONS=$(options "$1")
  export _JAVA_OPTIONS
  eval "exec $(<"$state/command")"
}

# take_writes runs a server until coldgraph has written what CSV cannot carry.
take_writes() {
  [ -e "$state/overlap" ] || await_import
  server build &
  local pid=$!
  if [ -e "$state/overlap" ]; then
    # It may load its code beside the import, but is held when it begins on the system database, seconds before ours.
    while [ ! -e /data/databases/system ] && [ -e "/proc/$importer" ] && [ -e "/proc/$pid" ]; do sleep 0.02; done
    kill -STOP "$pid"
    await_import
    kill -CONT "$pid"
  fi
  echo "coldgraph: writable"
  { await_turn; touch "$state/written"; kill "$pid"; } <&0 &
  wait "$pid" || true
  [ -e "$state/written" ]
}

if [ -e "$state/expires" ]; then
  [ "$(date +%s)" -lt "$(<"$state/expires")" ] || { echo "This snapshot has expired." && exit; }
elif [ -e "$state" ]; then
  echo "The build of this snapshot did not finish." && exit # With code 0, Kubernetes does not start it again.
else
  mkdir "$state" "$state/import"
  mkdir -p /data/dbms
  [ ! -d /classes ] || [ -e /classes/tried ] || mkdir "$state/class-lists"
  await_turn -t 120 # There is no input that could end if coldgraph died before it attached.
  echo "coldgraph:" "${NEO4J_EDITION:-community}" "$NEO4J_HOME"/lib/neo4j-kernel-[0-9]*.jar
  await_turn
  if [ -e "$state/writable.conf" ]; then
    configure "$state/writable.conf"
    begin_import
    take_writes
  else
    configure "$state/serving.conf"
    begin_import
    await_import
  fi
  { read -r || [ -e "$state/expires" ] || kill 1; } <&0 &
fi
# Docker runs this script too, as the health check. Podman does so only where it finds systemd, and Kubernetes never.
while sleep 5; do sh -c "$1" || true; done &
configure "$state/serving.conf"
echo "coldgraph: serving"
server serving
