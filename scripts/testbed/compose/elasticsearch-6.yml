# Elasticsearch 6.8 has no GeoIP downloader, and refuses its setting.
services:
  elasticsearch:
    environment:
      ingest.geoip.downloader.enabled: !reset null
