# shellcheck shell=bash disable=SC2154 # root and cache come from common.sh
# Gets a Docker engine, Compose and images. Whatever is already there is used as it is.

engine_answers() { docker info >/dev/null 2>&1; }

ensure_engine() {
  engine_answers && return
  [ -z "${DOCKER_HOST:-}" ] || die "no Docker engine answers at DOCKER_HOST=$DOCKER_HOST"
  [ "$(uname)" = Linux ] || die "no Docker engine answers: start Docker and try again"
  PATH=$PATH:/usr/sbin:/sbin
  have dockerd || apt_install docker.io iptables
  if [ -d /run/systemd/system ]; then
    say "Starting the docker service"
    as_root systemctl start docker
  elif ! engine_process_lives; then
    start_engine
  fi
  for _ in $(seq 60); do
    engine_answers && return
    [ ! -S /var/run/docker.sock ] || [ -w /var/run/docker.sock ] ||
      die "you may not use the Docker engine: join the group docker and log in again"
    sleep 1
  done
  die "the Docker engine did not start: see $cache/dockerd.log"
}

# process_lives PIDFILE NAME tells a live process from a zombie, and from another that took its id.
process_lives() {
  local pid
  pid=$(as_root cat "$1" 2>/dev/null) && grep -qs "^$pid ($2) [^Z]" "/proc/$pid/stat"
}

engine_process_lives() { process_lives /var/run/docker.pid dockerd; }

# start_engine runs dockerd in a session of its own, so that it outlives the script.
start_engine() {
  local containerd=/var/run/docker/containerd/containerd.pid
  say "Starting dockerd; its log is $cache/dockerd.log"
  as_root rm -f /var/run/docker.pid
  process_lives "$containerd" containerd || as_root rm -f "$containerd"
  # Without the userland proxy, published ports cost no CPU.
  as_root env PATH="$PATH" setsid --fork dockerd --userland-proxy=false </dev/null >"$cache/dockerd.log" 2>&1
}

# ensure_compose sets compose_command.
ensure_compose() {
  if docker compose version >/dev/null 2>&1; then
    compose_command=(docker compose)
  elif docker-compose version --short 2>/dev/null | grep -qv '^1\.'; then
    compose_command=(docker-compose)
  else
    compose_command=("$(conda_prefix docker-compose)/bin/docker-compose")
  fi
  export compose_command
}

has_image() { docker image inspect "$1" >/dev/null 2>&1; }

# ensure_image IMAGE prints the name of a local image: IMAGE, or its stand-in where IMAGE cannot be pulled.
ensure_image() {
  if has_image "$1"; then
    echo "$1"
  elif ! has_image "$("$root/scripts/tools/standin/build" --name "$1")" &&
    say "Pulling $1" && quietly docker pull "$1"; then
    echo "$1"
  else
    "$root/scripts/tools/standin/build" "$1"
  fi
}

# remove_labelled KEY=VALUE removes the containers, volumes and networks that carry a label.
remove_labelled() {
  local id
  for id in $(docker ps --all --quiet --filter "label=$1"); do quietly docker rm --force --volumes "$id"; done
  for id in $(docker volume ls --quiet --filter "label=$1"); do quietly docker volume rm "$id"; done
  for id in $(docker network ls --quiet --filter "label=$1"); do quietly docker network rm "$id"; done
}
