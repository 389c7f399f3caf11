{{- $pod := dict
  "root" .
  "component" "doctor"
  "args" (list "doctor")
  "secrets" (list "neo4jPassword" "snapshotPassword" "uiToken" "oidcClientSecret")
  "usesCluster" true
  "resources" .Values.archival.resources -}}
# `helm test` runs this. No other pod has all the logins that doctor checks.
apiVersion: v1
kind: Pod
metadata:
  name: {{ include "coldgraph.name" . }}-doctor
  namespace: {{ .Release.Namespace | quote }}
  {{- include "coldgraph.podMetadata" $pod | nindent 2 }}
    helm.sh/hook: test
spec:
  restartPolicy: Never
  {{- include "coldgraph.podSpec" $pod | nindent 2 }}
