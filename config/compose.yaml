# The settings of the services in docker-compose.yml, which sets the servers' addresses and logins itself.
# After a change: docker compose restart archival transfer ui. docs/settings.md is the reference.

timezone: UTC

archive:
  older_than: 1y
  schedule: "0 2 * * *"
  delete: false # look at `docker compose exec archival coldgraph plan` before you switch this on

backup:
  repository: backups # docker-compose.yml registers it

snapshots:
  memory: 2g
