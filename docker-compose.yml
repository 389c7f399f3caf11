# The servers that coldgraph works with, published on loopback only.
# `docker compose up --wait` starts them; `scripts/stack up` also gets whatever is missing.
name: coldgraph

services:
  neo4j:
    image: ${STACK_NEO4J_IMAGE:-neo4j:5.26}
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
      interval: 2s
      timeout: 5s
      retries: 5
      start_period: 5m

  elasticsearch:
    image: ${STACK_SEARCH_IMAGE:-elasticsearch:8.19.7}
    ports:
      - 127.0.0.1:${STACK_SEARCH_PORT:-9200}:9200
    environment:
      ES_JAVA_OPTS: -Xms${STACK_SEARCH_HEAP:-1g} -Xmx${STACK_SEARCH_HEAP:-1g}
      discovery.type: single-node
      xpack.security.enabled: "false"
      xpack.ml.enabled: "false"
      ingest.geoip.downloader.enabled: "false"
    volumes:
      - elasticsearch:/usr/share/elasticsearch/data
    healthcheck:
      test: [CMD, curl, --fail, --silent, "http://localhost:9200/_cluster/health?wait_for_status=yellow&timeout=1s"]
      interval: 2s
      timeout: 5s
      retries: 5
      start_period: 5m

  rabbitmq:
    image: ${STACK_RABBITMQ_IMAGE:-rabbitmq:4}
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
      interval: 2s
      timeout: 5s
      retries: 5
      start_period: 5m

volumes:
  neo4j:
  elasticsearch:
  rabbitmq:
