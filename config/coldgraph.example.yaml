# Settings of coldgraph, each with its default. An empty value means the default.
# A variable such as COLDGRAPH_NEO4J_URL overrides its key, and a secret can also come
# from a file: COLDGRAPH_NEO4J_PASSWORD_FILE. docs/settings.md is the reference.

timezone: UTC                    # for the schedule, and for dates and times without an offset

neo4j:                           # the source
  url: bolt://localhost:7687     # also bolt+s, bolt+ssc, neo4j, neo4j+s and neo4j+ssc
  user: neo4j
  password:
  database:                      # empty: the server's default
  ca_file:                       # PEM file of a private certificate authority

elasticsearch:                   # the archive
  url: http://localhost:9200     # or a list of nodes
  user:
  password:
  api_key:                       # in place of user and password
  ca_file:
  prefix: coldgraph              # begins every index name; one for each source database
  plain_aliases: true            # also offer coldgraph-node-git under the name git
  shards: 1                      # of each new index
  replicas:                      # default: one wherever there is a second node, or what the cluster demands

archive:
  older_than:                    # the cutoff as an age, such as 2y ...
  before:                        # ... or as a date, such as 2023-01-01. A rule may have its own
  schedule: "0 2 * * *"          # when the agent runs: cron, or "@every 30m"
  max_duration:                  # stop after this long, such as 4h; the next run resumes
  max_rate:                      # entities a second; empty: no limit
  batch_size: 5000
  lease: 30s                     # how long a run that died blocks the next
  delete: false                  # whether the agent deletes; the command needs --delete
  cut_links: false               # true: also delete due nodes that are linked to newer ones
  max_delete_percent: 25         # the most that one run deletes, of what the rules match and of each label and type
  min_age: 1d                    # delete nothing under a cutoff more recent than this
  keep_for:                      # an age, such as 10y: the agent removes what is older from the archive; empty: for ever
  rules:                         # the first that matches applies
    - label: "*"                 # any label
      type:                      # in place of label: relationships with a time of their own
      with_labels: [DATA]        # in a rule of your own, the two with_ keys start empty
      with_properties: [toolName]
      without_labels: []
      unless: {}                 # values that keep a node, such as {status: [DISPUTED]}
      time: inSightsTime         # the property that holds the time
      last_used: []              # more times that must be before the cutoff too, such as [updatedAt]
      unit: auto                 # of numbers: auto, s, ms, us or ns
      earliest: 1990             # an earlier epoch number or two-digit year is unreadable
      format:                    # strftime, such as "%d.%m.%Y", where ISO 8601 does not fit
      take_along: []             # timeless dependents, such as "-HAS_LINE->" or "<-REPLIES_TO-"
      older_than:
      before:
  keys: {"*": [uuid]}            # by label, the properties that identify a node
  leave_out: []                  # of the context: labels, types and properties, such as Customer.passwordHash

backup:
  repository:                    # an Elasticsearch snapshot repository; empty: a purge does not wait for a backup
  keep_for: 14d                  # the newest is always kept

snapshots:
  engine: docker                 # or kubernetes
  image: neo4j:5.26
  docker_host:                   # empty: the engine that the docker command uses
  registry_user:
  registry_password:
  network:                       # a Docker network that the agent and the page share with the snapshots
  bind: 127.0.0.1                # the address on which ports are published
  host: localhost                # the name in links to published ports
  ports:                         # two to a snapshot, or none; empty: 7575-7584, and none with ui.oidc or on Kubernetes
  max_active: 5                  # how many run at once without ports
  password:                      # empty: each snapshot gets its own. The user is neo4j
  memory: 2g
  env: {}                        # more variables for the container
  max_retain: 90d
  workers:                       # of the export; empty: the number of CPUs
  work_dir:                      # for CSV files; empty: under the user's cache folder
  keep_csv: false                # true: keep them in work_dir/NAME until the snapshot ends
  kubernetes:
    namespace:                   # of the pods; empty: the transfer agent's own
    pod_template:                # a pod's metadata and spec, or the path of a file that has them
    owner:                       # a ConfigMap with which Kubernetes deletes the pods; the Helm chart sets it

amqp:
  url:                           # amqp://user:password@host:5672; empty: no broker
  ca_file:                       # for amqps://
  exchange: coldgraph
  queue: coldgraph_requests
  routing_keys: []               # bound besides the queue's own name
  data_key: coldgraph.data       # for replies
  health_key: coldgraph.health
  agent_id:
  archival_health_key:           # these two where the archival agent's differ
  archival_agent_id:
  request_defaults:              # for messages that leave them out
    all: false
    labels: []
    types: []
  dead_letter_exchange:

ui:
  listen: 127.0.0.1:8080
  public_url:                    # the address that people use; behind a proxy it may have a path
  bolt_url:                      # the address that drivers use; empty: that of the page
  token:                         # empty: one is generated, and survives restarts
  tls_cert_file:
  tls_key_file:
  oidc:                          # the company login
    issuer:                      # empty: only the token
    client_id:
    client_secret:
    groups_claim: groups
    analysts: []                 # groups
    admins: []
    scopes: []                   # empty: profile, email and, where it is offered, groups
    ca_file:

metrics:
  listen:                        # for an agent that runs alone; empty: off

log:
  format: text                   # or json
  level: info                    # debug, info, warn or error
