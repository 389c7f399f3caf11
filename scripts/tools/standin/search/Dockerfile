# Elasticsearch from its minimal test distribution, or OpenSearch, where the official images have them.
ARG BASE
FROM ${BASE}
RUN apt-get update && apt-get install --yes --no-install-recommends curl && apt-get clean
ARG PRODUCT
ENV PRODUCT=${PRODUCT} LANG=C.UTF-8 \
    JAVA_HOME=/opt/java/openjdk ES_JAVA_HOME=/opt/java/openjdk OPENSEARCH_JAVA_HOME=/opt/java/openjdk \
    PATH=/usr/share/${PRODUCT}/bin:/opt/java/openjdk/bin:/usr/sbin:/usr/bin:/sbin:/bin
COPY java /opt/java
COPY --chown=1000:0 server /usr/share/${PRODUCT}
COPY entrypoint /usr/local/bin/
WORKDIR /usr/share/${PRODUCT}
RUN useradd --uid 1000 --gid 0 --no-create-home --home "$PWD" "$PRODUCT" \
 && mkdir -p data logs plugins && chown 1000:0 . data logs plugins && chmod +x bin/* \
 && printf '\n%s\n' 'cluster.name: docker-cluster' 'network.host: 0.0.0.0' >config/$PRODUCT.yml
USER 1000:0
EXPOSE 9200 9300
ENTRYPOINT ["tini", "--", "/usr/local/bin/entrypoint"]
