# shellcheck shell=bash disable=SC2154 # root comes from common.sh
# Builds coldgraph's own image without a registry.

# build_image LABEL NAME... runs the last stage of the Dockerfile on a program that is compiled on this machine.
build_image() (
  local label=$1 context authorities=/etc/ssl/certs/ca-certificates.crt
  shift
  need_go
  context=$(mktemp -d)
  trap 'rm -rf "$context"' EXIT
  umask 022
  CGO_ENABLED=0 GOOS=linux GOARCH=$(docker version --format '{{.Server.Arch}}') \
    go build -C "$root" -ldflags="-s -w" -o "$context/out/usr/local/bin/coldgraph" ./agents/cmd/coldgraph
  mkdir -p "$context/out${authorities%/*}"
  [ ! -e $authorities ] || cp $authorities "$context/out$authorities"
  mkdir -m 1777 "$context/out/tmp" "$context/out/work"
  sed -n '/^FROM scratch/,$p' "$root/Dockerfile" | sed 's|--from=build /||' >"$context/Dockerfile"
  quietly docker build --label "$label" "${@/#/--tag=}" "$context"
)

# remove_images KEY=VALUE removes the images that carry a label.
remove_images() {
  local id
  for id in $(docker images --quiet --filter "label=$1" | sort -u); do quietly docker rmi --force "$id"; done
}
