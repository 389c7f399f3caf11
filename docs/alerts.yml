# Example alert rules for Prometheus, for a job named coldgraph. Every process serves the same figures, which max()
# joins. With several archives, scrape each as a job of its own, and add "by (job)".
groups:
  - name: coldgraph
    rules:
      - alert: ColdgraphCannotReadTheArchive
        expr: max(coldgraph_archive_up) == 0 or absent(coldgraph_archive_up)
        for: 10m
        annotations:
          summary: No coldgraph process answers, or none reaches Elasticsearch. Run coldgraph doctor.

      - alert: ColdgraphAgentIsDown
        expr: max by (agent) (coldgraph_agents) == 0
        for: 10m
        annotations:
          summary: No {{ $labels.agent }} agent is able to work. Its log says why.

      - alert: ColdgraphRunFailed
        expr: max(coldgraph_scheduled_run_failing) == 1
        annotations:
          summary: The last scheduled run failed, or a guard refused it. The agent's log says why.

      - alert: ColdgraphNoRecentSuccess
        expr: min(coldgraph_last_success_age_seconds) > 50 * 3600 # two nights
        annotations:
          summary: No run has finished for {{ $value | humanizeDuration }}. See coldgraph status.

      - alert: ColdgraphNeverSucceeded
        expr: absent(coldgraph_last_success_age_seconds) and max(coldgraph_archive_up) == 1
        for: 50h
        annotations:
          summary: No run has finished yet. See coldgraph status.

      - alert: ColdgraphLeftDataBehind
        expr: max(coldgraph_last_run_incomplete) > 0
        annotations:
          summary: The last run left {{ $value }} entities that it could not handle. coldgraph status --run names them.

      - alert: ColdgraphSnapshotWaits
        expr: max(coldgraph_snapshots_waiting) > 0
        for: 30m
        annotations:
          summary: A snapshot waits for an agent or a free port. See coldgraph snapshot list.

      - alert: ColdgraphSnapshotFailed
        expr: max(coldgraph_snapshots{status="ERROR"}) > max(coldgraph_snapshots{status="ERROR"} offset 1h)
        annotations:
          summary: A snapshot could not be built. coldgraph snapshot list gives the cause.
