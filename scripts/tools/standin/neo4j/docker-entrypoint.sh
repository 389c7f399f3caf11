#!/usr/bin/env bash
# Behaves as the official image's entrypoint does, and refuses what that refuses. It cannot install plugins.
set -eu
conf=$NEO4J_HOME/conf/neo4j.conf

fail() { echo "$*" >&2; exit 1; }

# 4.4 has other names for these settings and for one command.
if grep -q '^Version: 4\.' "$NEO4J_HOME/packaging_info"; then
  server=dbms set_password=(neo4j-admin set-initial-password)
else
  server=server set_password=(neo4j-admin dbms set-initial-password)
fi

# Root prepares the folders and then steps down. Any other user stays who they are.
as_user=()
if [ "$(id -u)" = 0 ]; then
  as_user=(setpriv --reuid=neo4j --regid=neo4j --clear-groups env "HOME=$NEO4J_HOME")
  chown -R neo4j:neo4j "$NEO4J_HOME"
  chmod -R 700 "$NEO4J_HOME"
  find "$NEO4J_HOME/conf" -type f -exec chmod 600 {} +
fi

require_readable() {
  "${as_user[@]}" test -r "$1" || fail "$1 is not accessible for the user of this container"
}

require_writable() {
  if [ "$(id -u)" != 0 ]; then
    [ -w "$1" ] || fail "$1 is not writable for the user of this container"
  elif [ -n "$("${as_user[@]}" find "$1" -not -writable -print -quit 2>&1)" ]; then
    echo "Warning: changing the owner of $1 to neo4j"
    chown -R neo4j:neo4j "$1"
  fi
}

# put SETTING VALUE replaces a setting. Only JVM options add up.
put() {
  local file=$conf
  [[ $server = dbms || $1 != apoc.* ]] || file=$NEO4J_HOME/conf/apoc.conf
  [ "$1" = "$server.jvm.additional" ] || [ ! -e "$file" ] || sed -i "/^$1=/d" "$file"
  printf '%s=%s\n' "$1" "$2" >>"$file"
}

put_default() {
  grep -qs "^$1=" "$conf" || printf '\n%s=%s\n' "$1" "$2" >>"$conf"
}

read_secret_files() {
  local name
  for name in "${!NEO4J_@}"; do
    [[ $name == *_FILE ]] || continue
    require_readable "${!name}"
    export "${name%_FILE}=$(<"${!name}")"
  done
}

adopt_mounts() {
  local folder
  if [ -d /conf ]; then
    require_readable /conf
    rm -rf "$NEO4J_HOME"/conf/*
    find /conf -type f -exec cp --preserve=ownership,mode {} "$NEO4J_HOME/conf" \;
  fi
  if [ -d /ssl ]; then
    require_readable /ssl
    ln -sfn /ssl "$NEO4J_HOME/certificates"
  fi
  require_writable /data
  require_writable /logs
  for folder in plugins import logs licenses; do
    [ -d "/$folder" ] || continue
    require_readable "/$folder"
    put "$server.directories.$folder" "/$folder"
  done
}

apply_variables() {
  local name setting
  put_default "$server.memory.pagecache.size" 512M
  put_default "$server.default_listen_address" 0.0.0.0
  for name in "${!NEO4J_@}"; do
    case ${name#NEO4J_} in
      ACCEPT_LICENSE_AGREEMENT | AUTH | AUTH_PATH | DEBUG | DEPRECATION_WARNING | EDITION | HOME | PLUGINS | SHA256 | TARBALL) continue ;;
      *_FILE | [0-9]*) continue ;;
    esac
    setting=${name#NEO4J_}
    setting=${setting//_/.}
    [ -z "${!name}" ] || put "${setting//../_}" "${!name}"
  done
}

apply_auth() {
  local auth=${NEO4J_AUTH:-}
  [ -z "${NEO4J_AUTH_PATH:-}" ] || auth=$(<"$NEO4J_AUTH_PATH")
  case $auth in
    '') return ;;
    none) put dbms.security.auth_enabled false && return ;;
  esac
  [[ $auth =~ ^([^/]+)/([^/]+)/?(true)?$ ]] || fail "Invalid value for NEO4J_AUTH: '$auth'"
  [ "${BASH_REMATCH[1]}" = neo4j ] || fail "Invalid admin username, it must be neo4j."
  [ "${BASH_REMATCH[2]}" != neo4j ] || fail "Invalid value for password: it cannot be the default."
  # 4.4 fails here on every start but the first, and its image goes on.
  "${as_user[@]}" "${set_password[@]}" "${BASH_REMATCH[2]}" ${BASH_REMATCH[3]:+--require-password-change} || [ "$server" = dbms ]
}

read_secret_files
adopt_mounts
[ -z "${NEO4J_PLUGINS:-}" ] || echo "Warning: this stand-in image cannot install NEO4J_PLUGINS" >&2
apply_variables
[ "$1" != neo4j ] || apply_auth
rm -f "$NEO4J_HOME/run/neo4j.pid"
# shellcheck source=/dev/null
[ ! -f "${EXTENSION_SCRIPT:-}" ] || . "$EXTENSION_SCRIPT"

[ "$1" = neo4j ] || exec "${as_user[@]}" "$@"
command=$("${as_user[@]}" neo4j console --dry-run ${EXTENDED_CONF+--expand-commands})
eval "exec ${as_user[*]} ${command:?}"
