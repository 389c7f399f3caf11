# coldgraph's two agents and its page, with the servers that they work with. All is published on loopback only, and
# nothing is deleted until config/compose.yaml says so. docs/compose.md explains it.
#
#   docker compose up --wait
#   docker compose exec ui coldgraph ui --print-login
name: coldgraph

x-coldgraph: &coldgraph
  build: .
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  stop_grace_period: 30s # a run finishes the batch at hand
  configs:
    - {source: settings, target: /etc/coldgraph.yaml}
  healthcheck:
    test: [CMD, coldgraph, agent, health]
    interval: 5s
    timeout: 20s
    start_period: 1m
  depends_on:
    elasticsearch: {condition: service_healthy}
    rabbitmq: {condition: service_healthy}

x-environment: &environment
  COLDGRAPH_CONFIG: /etc/coldgraph.yaml
  COLDGRAPH_ELASTICSEARCH_URL: http://elasticsearch:9200
  COLDGRAPH_ELASTICSEARCH_PREFIX: ${COMPOSE_PROJECT_NAME}
  COLDGRAPH_AMQP_URL: amqp://coldgraph:${STACK_PASSWORD:-coldgraph-local}@rabbitmq:5672/
  COLDGRAPH_UI_PUBLIC_URL: http://localhost:${STACK_UI_PORT:-8080}

services:
  archival:
    <<: *coldgraph
    command: [agent, archival]
    environment:
      <<: *environment
      COLDGRAPH_NEO4J_URL: bolt://neo4j:7687
      COLDGRAPH_NEO4J_PASSWORD: ${STACK_PASSWORD:-coldgraph-local}
    depends_on:
      neo4j: {condition: service_healthy}
      elasticsearch: {condition: service_healthy}
      backup-repository: {condition: service_completed_successfully}
      rabbitmq: {condition: service_healthy}

  transfer:
    <<: *coldgraph
    command: [agent, transfer]
    # The socket's group differs from host to host, and only its owner is sure to get in. To do without root:
    # STACK_TRANSFER_USER=65532:$(stat -c %g /var/run/docker.sock)
    user: ${STACK_TRANSFER_USER:-0:0}
    environment:
      <<: *environment
      COLDGRAPH_SNAPSHOTS_IMAGE: ${STACK_SNAPSHOT_IMAGE:-neo4j:5.26}
      COLDGRAPH_SNAPSHOTS_PORTS: ${STACK_SNAPSHOT_PORTS:-7575-7584}
      COLDGRAPH_SNAPSHOTS_NETWORK: ${COMPOSE_PROJECT_NAME}_snapshots
      COLDGRAPH_SNAPSHOTS_WORK_DIR: /work
    volumes:
      - ${STACK_DOCKER_SOCKET:-/var/run/docker.sock}:/var/run/docker.sock
      - work:/work
    networks: [default, snapshots]

  ui:
    <<: *coldgraph
    command: [ui]
    ports:
      - 127.0.0.1:${STACK_UI_PORT:-8080}:8080
    environment: *environment
    networks: [default, snapshots]

  neo4j:
    image: ${STACK_NEO4J_IMAGE:-neo4j:5.26}
    restart: ${STACK_RESTART:-unless-stopped}
    ports:
      - 127.0.0.1:${STACK_BROWSER_PORT:-7474}:7474
      - 127.0.0.1:${STACK_BOLT_PORT:-7687}:7687
    environment:
      NEO4J_AUTH: neo4j/${STACK_PASSWORD:-coldgraph-local}
      NEO4J_server_bolt_advertised__address: localhost:${STACK_BOLT_PORT:-7687}
      NEO4J_server_memory_heap_max__size: ${STACK_NEO4J_HEAP:-1g}
      NEO4J_server_memory_pagecache_size: ${STACK_NEO4J_PAGECACHE:-512m}
      NEO4J_db_memory_transaction_max: ${STACK_NEO4J_TRANSACTION_MEMORY:-0} # 0 is no limit
      NEO4J_dbms_usage__report_enabled: "false"
      NEO4J_client_allow__telemetry: "false"
    volumes:
      - neo4j:/data
    healthcheck:
      test: [CMD, wget, --quiet, --output-document=/dev/null, "http://localhost:7474"]
      interval: 4s
      timeout: 5s
      retries: 5
      start_period: 5m

  elasticsearch:
    image: ${STACK_SEARCH_IMAGE:-elasticsearch:8.19.7}
    restart: ${STACK_RESTART:-unless-stopped}
    ports:
      - 127.0.0.1:${STACK_SEARCH_PORT:-9200}:9200
    environment:
      ES_JAVA_OPTS: -Xms${STACK_SEARCH_HEAP:-1g} -Xmx${STACK_SEARCH_HEAP:-1g}
      discovery.type: single-node
      xpack.security.enabled: "false"
      xpack.ml.enabled: "false"
      ingest.geoip.downloader.enabled: "false"
      path.repo: /backups
    volumes:
      - elasticsearch:/usr/share/elasticsearch/data
      - backups:/backups
    healthcheck:
      test: [CMD, curl, --fail, --silent, "http://localhost:9200/_cluster/health?wait_for_status=yellow&timeout=1s"]
      interval: 4s
      timeout: 5s
      retries: 5
      start_period: 5m

  # Runs once. It hands the new volume to Elasticsearch's user, and registers the repository of config/compose.yaml.
  # The volume is on the same disk as the archive: see docs/backups.md before you keep real data here.
  backup-repository:
    image: ${STACK_SEARCH_IMAGE:-elasticsearch:8.19.7}
    user: "0:0"
    entrypoint: [sh, -ec]
    command:
      - |
        chown 1000:0 /backups
        curl --fail --silent --show-error --request PUT http://elasticsearch:9200/_snapshot/backups \
          --header 'Content-Type: application/json' --data '{"type": "fs", "settings": {"location": "archive"}}'
    volumes:
      - backups:/backups
    depends_on:
      elasticsearch: {condition: service_healthy}

  rabbitmq:
    image: ${STACK_RABBITMQ_IMAGE:-rabbitmq:4}
    restart: ${STACK_RESTART:-unless-stopped}
    hostname: rabbitmq # the broker files its data under its host name
    ports:
      - 127.0.0.1:${STACK_AMQP_PORT:-5672}:5672
    environment:
      RABBITMQ_DEFAULT_USER: coldgraph
      RABBITMQ_DEFAULT_PASS: ${STACK_PASSWORD:-coldgraph-local}
    volumes:
      - rabbitmq:/var/lib/rabbitmq
    healthcheck:
      # The port opens last. rabbitmq-diagnostics would start an Erlang VM for every check.
      test: [CMD, bash, -c, ": </dev/tcp/127.0.0.1/5672"]
      interval: 4s
      timeout: 5s
      retries: 5
      start_period: 5m

configs:
  settings:
    file: config/compose.yaml

networks:
  snapshots: # snapshots meet only the transfer agent and the gateway, and none of the servers

volumes:
  work:
  neo4j:
  elasticsearch:
  backups:
  rabbitmq:
