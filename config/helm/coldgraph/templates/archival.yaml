{{- if .Values.archival.enabled -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "coldgraph.metadata" (list . "archival") | nindent 2 }}
spec:
  replicas: 1
  # An old agent must not start a run by the old rules beside a new one.
  strategy: {type: Recreate}
  {{- include "coldgraph.selectorAndTemplate" (dict
    "root" .
    "component" "archival"
    "args" (list "agent" "archival")
    "secrets" (list "neo4jPassword")
    "resources" .Values.archival.resources
    "container" (include "coldgraph.agentProbes" .)) | nindent 2 }}
{{- end }}
