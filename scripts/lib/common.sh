# shellcheck shell=bash
# Sourced by every script: where things are, how to speak, and how to install what is missing.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/coldgraph-dev
export root cache
mkdir -p "$cache"

say() { printf '%s\n' "$*" >&2; }
die() { say "${0##*/}: $*"; exit 1; }
have() { command -v "$1" >/dev/null; }

# usage prints the calling script's opening comment.
usage() {
  sed -n '2,/^[^#]/s/^# \{0,1\}//p' "$0" >&2
  exit 2
}

as_root() {
  if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

# quietly COMMAND... shows the command's output only if it fails.
quietly() {
  local output
  output=$("$@" 2>&1) && return
  tail -n 40 <<<"$output" >&2
  return 1
}

# apt_install PACKAGE... may be called by two scripts at once.
apt_install() {
  have apt-get || die "install these and try again: $*"
  say "Installing with apt-get: $*"
  quietly as_root flock /var/lib/apt/lists apt-get update
  quietly as_root flock /var/lib/apt/lists env DEBIAN_FRONTEND=noninteractive \
    apt-get install --yes --no-install-recommends -o DPkg::Lock::Timeout=300 "$@"
}

# need COMMAND [PACKAGE] installs the Debian package unless the command is there.
need() {
  have "$1" || apt_install "${2:-$1}"
}

# conda_prefix SPEC prints the folder that holds a conda-forge package, installing it on first use.
conda_prefix() {
  local prefix=$cache/conda/${1//=/-}
  if [ ! -e "$prefix/.complete" ]; then
    have micromamba || die "$1 comes from conda-forge: install micromamba and try again"
    say "Installing from conda-forge into $prefix: $1"
    rm -rf "$prefix"
    quietly micromamba create --yes --prefix "$prefix" --override-channels --channel conda-forge "$1" || return
    touch "$prefix/.complete"
  fi
  echo "$prefix"
}

need_go() {
  have go || die "install Go from https://go.dev/dl and try again"
}

# go_tool PACKAGE VERSION prints the path of a Go program, compiling it on first use.
go_tool() {
  local program=$cache/${1##*/}-$2/${1##*/}
  if [ ! -x "$program" ]; then
    say "Compiling ${1##*/} $2 into ${program%/*} (a few minutes, once)"
    GOBIN=${program%/*} quietly go install "$1@$2" || return
  fi
  echo "$program"
}

# need_helm puts Helm on the PATH, unless it is there.
need_helm() {
  local folder
  have helm && return
  if have micromamba; then
    folder=$(conda_prefix kubernetes-helm=4.2.0)/bin
  else
    folder=$(dirname "$(go_tool helm.sh/helm/v4/cmd/helm v4.2.0)")
  fi
  PATH=$PATH:$folder
}

# python_env NAME REQUIREMENT... prints the bin folder of a virtual environment with those packages, made on first use.
python_env() {
  local prefix=$cache/python/$1
  shift
  if [ "$(cat "$prefix/.complete" 2>/dev/null)" != "$*" ]; then
    python3 -c 'import ensurepip' 2>/dev/null || apt_install python3 python3-venv || return
    say "Installing with pip into $prefix: $*"
    quietly python3 -m venv --clear "$prefix" && quietly "$prefix/bin/pip" install "$@" || return
    echo "$*" >"$prefix/.complete"
  fi
  echo "$prefix/bin"
}
