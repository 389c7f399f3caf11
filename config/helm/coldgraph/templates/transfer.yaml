apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "coldgraph.metadata" (list . "transfer") | nindent 2 }}
spec:
  replicas: {{ .Values.transfer.replicas }}
  {{- include "coldgraph.selectorAndTemplate" (dict
    "root" .
    "component" "transfer"
    "args" (list "agent" "transfer")
    "secrets" (list "snapshotPassword")
    "usesCluster" true
    "resources" .Values.transfer.resources
    "workVolume" .Values.transfer.workVolume
    "container" (include "coldgraph.agentProbes" .)) | nindent 2 }}
