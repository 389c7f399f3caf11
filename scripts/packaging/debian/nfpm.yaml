name: coldgraph
arch: ${ARCH}
version: ${VERSION}
section: database
maintainer: The coldgraph project
description: Moves old Neo4j data into Elasticsearch, and brings any time range back
license: Apache-2.0
depends: [adduser, ca-certificates]
contents:
  - {src: "${PROGRAM}", dst: /usr/bin/coldgraph, expand: true}
  - {src: scripts/packaging/debian/*.service, dst: /usr/lib/systemd/system/}
  - {src: config/coldgraph.example.yaml, dst: /etc/coldgraph/coldgraph.yaml, type: config|noreplace}
  - src: scripts/packaging/debian/environment
    dst: /etc/coldgraph/environment
    type: config|noreplace
    file_info: {mode: 0600}
  - {src: README.md, dst: /usr/share/doc/coldgraph/README.md}
  - {src: CHANGELOG.md, dst: /usr/share/doc/coldgraph/CHANGELOG.md}
  - {src: LICENSE, dst: /usr/share/doc/coldgraph/copyright}
  - {src: docs, dst: /usr/share/doc/coldgraph/docs, type: tree}
scripts:
  postinstall: scripts/packaging/debian/postinst
  preremove: scripts/packaging/debian/prerm
