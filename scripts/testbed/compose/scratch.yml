# Named stacks hold little and are thrown away, so a well-filled disk must not lock their indices.
services:
  elasticsearch:
    environment:
      cluster.routing.allocation.disk.threshold_enabled: "false"
