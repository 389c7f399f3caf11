version: "2"

run:
  allow-serial-runners: true

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

linters:
  default: standard
  enable:
    - bidichk
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gocritic
    - intrange
    - misspell
    - nilnesserr
    - nolintlint
    - revive
    - unconvert
    - usestdlibvars
    - wastedassign

  exclusions:
    presets: [std-error-handling]
    rules:
      - path: _test\.go$
        linters: [bodyclose]
      - path: (_test\.go$|(^|/)scripts/)
        linters: [depguard]

  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: context-as-argument
          arguments: [{allowTypesBefore: "*testing.T,testing.TB"}]
        - name: error-naming
        - name: error-return
        - name: indent-error-flow
        - name: package-comments
        - name: receiver-naming
        - name: superfluous-else
        - name: time-naming
        - name: var-naming

    depguard:
      rules:
        # The layers, from the top: a package imports only from its own row or from rows below it.
        # Above them all are agents/cli and agents/cmd/coldgraph. A path is a prefix unless it ends in $.
        layer-agents-and-ui:
          files:
            - "${config-path}/agents/*.go"
            - "${config-path}/agents/rabbit/**"
            - "${config-path}/agents/insights/**"
            - "${config-path}/agents/doctor/**"
            - "${config-path}/ui/**"
          deny:
            - {pkg: github.com/coldgraph/coldgraph/agents/cli, desc: it is in a higher layer}
        layer-docker:
          files:
            - "${config-path}/transfer/docker/**"
          deny:
            - {pkg: github.com/coldgraph/coldgraph/agents, desc: it is in a higher layer}
            - {pkg: github.com/coldgraph/coldgraph/ui, desc: it is in a higher layer}
        layer-transfer:
          files:
            - "${config-path}/transfer/*.go"
            - "${config-path}/transfer/restore/**"
          deny:
            - {pkg: github.com/coldgraph/coldgraph/agents, desc: it is in a higher layer}
            - {pkg: github.com/coldgraph/coldgraph/ui, desc: it is in a higher layer}
            - {pkg: github.com/coldgraph/coldgraph/transfer/docker, desc: it is in a higher layer}
        layer-archival:
          files:
            - "${config-path}/archival/*.go"
            - "${config-path}/archival/audit/**"
          deny:
            - {pkg: github.com/coldgraph/coldgraph/agents, desc: it is in a higher layer}
            - {pkg: github.com/coldgraph/coldgraph/ui, desc: it is in a higher layer}
            - {pkg: github.com/coldgraph/coldgraph/transfer/docker, desc: it is in a higher layer}
            - {pkg: github.com/coldgraph/coldgraph/transfer$, desc: it is in a higher layer}
        layer-readers:
          files:
            - "${config-path}/transfer/csvexport/**"
            - "${config-path}/archival/rangeread/**"
            - "${config-path}/archival/probe/**"
          deny:
            - {pkg: github.com/coldgraph/coldgraph/agents, desc: it is in a higher layer}
            - {pkg: github.com/coldgraph/coldgraph/ui, desc: it is in a higher layer}
            - {pkg: github.com/coldgraph/coldgraph/transfer/docker, desc: it is in a higher layer}
            - {pkg: github.com/coldgraph/coldgraph/transfer$, desc: it is in a higher layer}
            - {pkg: github.com/coldgraph/coldgraph/archival$, desc: it is in a higher layer}
        layer-servers:
          files:
            - "${config-path}/archival/elastic/**"
            - "${config-path}/archival/neo4jdb/**"
          deny:
            - {pkg: github.com/coldgraph/coldgraph/agents, desc: it is in a higher layer}
            - {pkg: github.com/coldgraph/coldgraph/ui, desc: it is in a higher layer}
            - {pkg: github.com/coldgraph/coldgraph/transfer, desc: it is in a higher layer}
            - {pkg: github.com/coldgraph/coldgraph/archival$, desc: it is in a higher layer}
            - {pkg: github.com/coldgraph/coldgraph/archival/rangeread, desc: it is in a higher layer}
            - {pkg: github.com/coldgraph/coldgraph/archival/probe, desc: it is in a higher layer}
        layer-format:
          files:
            - "${config-path}/archival/format/**"
            - "${config-path}/archival/progress/**"
          deny:
            - {pkg: github.com/coldgraph/coldgraph/agents, desc: it is in a higher layer}
            - {pkg: github.com/coldgraph/coldgraph/ui, desc: it is in a higher layer}
            - {pkg: github.com/coldgraph/coldgraph/transfer, desc: it is in a higher layer}
            - {pkg: github.com/coldgraph/coldgraph/archival$, desc: it is in a higher layer}
            - {pkg: github.com/coldgraph/coldgraph/archival/rangeread, desc: it is in a higher layer}
            - {pkg: github.com/coldgraph/coldgraph/archival/probe, desc: it is in a higher layer}
            - {pkg: github.com/coldgraph/coldgraph/archival/elastic, desc: it is in a higher layer}
            - {pkg: github.com/coldgraph/coldgraph/archival/neo4jdb, desc: it is in a higher layer}
        layer-config:
          files:
            - "${config-path}/config/**"
          deny:
            - {pkg: github.com/coldgraph/coldgraph/agents, desc: it is in a higher layer}
            - {pkg: github.com/coldgraph/coldgraph/ui, desc: it is in a higher layer}
            - {pkg: github.com/coldgraph/coldgraph/transfer, desc: it is in a higher layer}
            - {pkg: github.com/coldgraph/coldgraph/archival, desc: it is in a higher layer}
        scripts:
          deny:
            - {pkg: github.com/coldgraph/coldgraph/scripts, desc: it is for tests only}

        # One package imports each outside client.
        client-neo4j:
          files: [$all, "!${config-path}/archival/neo4jdb/**"]
          deny:
            - {pkg: github.com/neo4j/, desc: only archival/neo4jdb imports it}
        client-elasticsearch:
          files: [$all, "!${config-path}/archival/elastic/**"]
          deny:
            - {pkg: github.com/elastic/, desc: only archival/elastic imports it}
        client-docker:
          files: [$all, "!${config-path}/transfer/docker/**"]
          deny:
            - {pkg: github.com/docker/, desc: only transfer/docker imports it}
            - {pkg: github.com/containerd/, desc: only transfer/docker imports it}
        client-amqp:
          files: [$all, "!${config-path}/agents/rabbit/**"]
          deny:
            - {pkg: github.com/rabbitmq/, desc: only agents/rabbit imports it}
