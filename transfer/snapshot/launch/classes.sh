#!/usr/bin/env bash
# Makes the image's class data archive in /data, from the classes that a build's JVMs have listed.
set -eu
cd /data
[ ! -e tried ] || exit 0

# The last line of a list may be cut off, the ids hold within one list only, and the JVM refuses a longer line.
for list in /logs/class-lists/*; do sed '$d' "$list"; done |
  awk '!/ source: / { sub(/ id: .*/, ""); if (length($0) < 4000 && !seen[$0]++) print }' >/logs/classes

if java -Xshare:dump -XX:SharedClassListFile=/logs/classes -XX:SharedArchiveFile=unfinished -cp "$NEO4J_HOME/lib/*"; then
  sync unfinished
  mv unfinished classes.jsa
fi
rm -f unfinished
touch tried
