# docs/kubernetes.md leads from here to a first snapshot.

image:
  repository: ""             # required: where you have pushed the image of the Dockerfile
  tag: ""                    # empty: the chart's version
  pullPolicy: IfNotPresent
imagePullSecrets: []         # for that image. Those for Neo4j's go into snapshots.kubernetes.pod_template

# The text of coldgraph.yaml, without its secrets: --set-file settings=coldgraph.yaml
# It is text, because Helm would turn a label NO into false, and a status 007 into 7.
settings: ""

# Each is a key of a Secret in the release's namespace, as in {name: neo4j, key: password}. A pod gets only those that
# it needs.
secrets:
  neo4jPassword: {}
  elasticsearchPassword: {}
  elasticsearchApiKey: {}
  amqpUrl: {}                # without it there is no broker
  uiToken: {}                # without it coldgraph makes one
  oidcClientSecret: {}
  snapshotPassword: {}

archival:
  enabled: true              # false: only serve snapshots
  resources:
    requests: {cpu: 100m, memory: 256Mi}

transfer:
  replicas: 2
  resources:
    requests: {cpu: 100m, memory: 256Mi}
  workVolume: {}             # for the CSV files of builds, such as {ephemeral: ...}. Empty: an emptyDir

ui:
  replicas: 2
  resources:
    requests: {cpu: 50m, memory: 128Mi}

service:                     # of the page, for browsers and drivers alike
  type: ClusterIP
  port: 8080
  annotations: {}

ingress:
  enabled: false
  host: ""                   # the page needs the whole host
  className: ""
  tlsSecret: ""              # a Secret with the host's certificate
  annotations: {}

serviceMonitor:              # needs the Prometheus Operator
  enabled: false
  interval: 60s
  labels: {}

networkPolicy:               # lets only the page and the transfer agent reach a snapshot, and a snapshot reach nothing
  enabled: true

# These go to the pods of the agents and the page. For snapshots, use snapshots.kubernetes.pod_template.
extraEnv: []
extraVolumes: []             # such as the Secret of a ca_file
extraVolumeMounts: []
podLabels: {}
podAnnotations: {}
nodeSelector: {}
tolerations: []
affinity: {}
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  fsGroup: 65532
  seccompProfile: {type: RuntimeDefault}
