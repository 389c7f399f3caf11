# Neo4j Community from its Maven artifacts, laid out like the official image.
ARG BASE
FROM ${BASE}
ARG VERSION
ENV JAVA_HOME=/opt/java/openjdk NEO4J_HOME=/var/lib/neo4j NEO4J_EDITION=community LANG=C.UTF-8 \
    PATH=/var/lib/neo4j/bin:/opt/java/openjdk/bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
COPY java /opt/java
COPY cypher-shell /usr/share/cypher-shell
# The jars stay outside the home, which every start as root chowns: that would copy them into each container.
COPY lib /usr/share/neo4j/lib
COPY docker-entrypoint.sh launch neo4j.conf neo4j-4.conf neo4j-2026.conf /startup/
RUN groupadd --system --gid 7474 neo4j \
 && useradd --system --uid 7474 --gid neo4j --no-create-home --home "$NEO4J_HOME" neo4j \
 && mkdir "$NEO4J_HOME" && cd "$NEO4J_HOME" \
 && mkdir -p bin conf import licenses plugins run /data/databases /data/transactions /logs \
 && echo "Version: $VERSION" >packaging_info \
 && case $VERSION in 4.*) cp /startup/neo4j-4.conf conf/neo4j.conf ;; *) cp /startup/neo4j.conf conf/ ;; esac \
 && case $VERSION in 20*) cat /startup/neo4j-2026.conf >>conf/neo4j.conf ;; esac \
 && case $VERSION in 4.*) ;; *) sed -n '/PreTouch/d; s/UseG1GC/UseParallelGC/; /jvm.additional/p' conf/neo4j.conf >conf/neo4j-admin.conf ;; esac \
 && for command in neo4j neo4j-admin cypher-shell; do cp /startup/launch bin/$command; done \
 && rm /startup/launch /startup/*.conf \
 && chown -R neo4j:neo4j . /data /logs && chmod -R 777 . /data /logs && chmod -R 755 bin \
 && ln -s /data /logs /usr/share/neo4j/lib .
WORKDIR /var/lib/neo4j
VOLUME /data /logs
EXPOSE 7474 7473 7687
ENTRYPOINT ["tini", "-g", "--", "/startup/docker-entrypoint.sh"]
CMD ["neo4j"]
