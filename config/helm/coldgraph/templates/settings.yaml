{{- $namespace := include "coldgraph.snapshotNamespace" . }}
{{- /* An upgrade that moves the pods' owner deletes them, and a mistyped key is enough for that. */}}
{{- $installed := lookup "v1" "ConfigMap" .Release.Namespace (print (include "coldgraph.name" .) "-settings") }}
{{- $before := get (($installed.metadata).annotations | default dict) "coldgraph.snapshot-namespace" }}
{{- if and $before (ne $before $namespace) }}
{{- range (lookup "v1" "Pod" $before "").items }}
{{- if eq (get (.metadata.labels | default dict) "app.kubernetes.io/name") "coldgraph-snapshot" }}
{{- fail (printf "settings: snapshots.kubernetes.namespace now means %s, which would delete the snapshots that run in %s; correct it, or terminate them first" $namespace $before) }}
{{- end }}
{{- end }}
{{- end -}}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "coldgraph.metadata" (list . "settings") | nindent 2 }}
  annotations:
    coldgraph.snapshot-namespace: {{ quote $namespace }}
data:
  coldgraph.yaml: {{ quote .Values.settings }}
