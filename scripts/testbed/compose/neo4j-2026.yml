# From 2026.05 on, Neo4j announces itself to the network unless told not to.
services:
  neo4j:
    environment:
      NEO4J_dbms_fleet__manager_enabled: "false"
      NEO4J_server_fleet__discovery_enabled: "false"
