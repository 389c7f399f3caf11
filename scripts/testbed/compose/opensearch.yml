# OpenSearch in the place of Elasticsearch.
services:
  elasticsearch:
    environment: !override
      OPENSEARCH_JAVA_OPTS: -Xms${STACK_SEARCH_HEAP:-1g} -Xmx${STACK_SEARCH_HEAP:-1g}
      DISABLE_INSTALL_DEMO_CONFIG: "true"
      DISABLE_SECURITY_PLUGIN: "true"
      discovery.type: single-node
      path.repo: /backups
    volumes: !override
      - elasticsearch:/usr/share/opensearch/data
      - backups:/backups
