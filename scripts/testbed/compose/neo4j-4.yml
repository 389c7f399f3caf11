# Neo4j 4.4 has other names for the settings of docker-compose.yml.
services:
  neo4j:
    environment: !override
      NEO4J_AUTH: neo4j/${STACK_PASSWORD}
      NEO4J_dbms_connector_bolt_advertised__address: localhost:${STACK_BOLT_PORT}
      NEO4J_dbms_memory_heap_max__size: ${STACK_NEO4J_HEAP:-1g}
      NEO4J_dbms_memory_pagecache_size: ${STACK_NEO4J_PAGECACHE:-512m}
      NEO4J_dbms_memory_transaction_max__size: ${STACK_NEO4J_TRANSACTION_MEMORY:-0}
      NEO4J_browser_allow__outgoing__connections: "false"
