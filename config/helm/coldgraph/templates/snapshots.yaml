# This owns the pods of the snapshots, so that Kubernetes deletes them when the release is uninstalled.
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "coldgraph.snapshotMetadata" . | nindent 2 }}
{{- if .Values.networkPolicy.enabled }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "coldgraph.snapshotMetadata" . | nindent 2 }}
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: coldgraph-snapshot}
  policyTypes: [Ingress, Egress]
  ingress:
    # The page is the gateway. The transfer agent creates the indexes, and verifies the content.
    - from:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: {{ .Release.Namespace | quote }}}
          podSelector:
            matchLabels:
              {{- include "coldgraph.selector" . | nindent 14 }}
            matchExpressions:
              - {key: app.kubernetes.io/component, operator: In, values: [ui, transfer]}
      ports:
        - {port: 7474}
        - {port: 7687}
{{- end }}
