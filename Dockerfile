FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags="-s -w" -o /out/usr/local/bin/coldgraph ./agents/cmd/coldgraph \
 && install -D -m 644 /etc/ssl/certs/ca-certificates.crt /out/etc/ssl/certs/ca-certificates.crt \
 && install -d -m 1777 /out/tmp /out/work

FROM scratch
COPY --from=build /out/ /
# Loopback would be out of reach in a container. What is open is decided by the ports that you publish.
ENV PATH=/usr/local/bin XDG_CACHE_HOME=/work COLDGRAPH_UI_LISTEN=0.0.0.0:8080 COLDGRAPH_METRICS_LISTEN=0.0.0.0:9464
# To build snapshots, add the group of the Docker socket: --group-add "$(stat -c %g /var/run/docker.sock)"
USER 65532:65532
EXPOSE 8080 9464
HEALTHCHECK --interval=15s --timeout=20s --start-period=1m CMD ["coldgraph", "agent", "health"]
ENTRYPOINT ["coldgraph"]
CMD ["serve"]
