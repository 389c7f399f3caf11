#!/usr/bin/env bash
# Makes the image's class data archive in /data, from the classes that a build's JVMs have listed.
set -eu
cd /data
[ ! -e tried ] || exit 0
trap 'rm -f unfinished; touch tried' EXIT

# The last line of a list may be cut off, the ids hold within one list only, and the JVM refuses a longer line.
for list in /logs/class-lists/*; do sed '$d' "$list"; done |
  awk '!/ source: / { sub(/ id: .*/, ""); if (length($0) < 4000 && !seen[$0]++) print }' >/logs/classes

# A JVM takes the archive only with the class path that it was made with.
eval "set -- $(neo4j console --dry-run)"
until [ "$1" = -cp ]; do shift; done

java -Xshare:dump -XX:SharedClassListFile=/logs/classes -XX:SharedArchiveFile=unfinished -cp "$2"
sync unfinished
mv unfinished classes.jsa
