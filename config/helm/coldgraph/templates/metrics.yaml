{{- if .Values.serviceMonitor.enabled -}}
# Every process gives the same figures. The transfer agents are scraped, since they ask for no login.
apiVersion: v1
kind: Service
metadata:
  {{- include "coldgraph.metadata" (list . "metrics") | nindent 2 }}
    app.kubernetes.io/component: metrics
spec:
  clusterIP: None
  publishNotReadyAddresses: true # An agent is not ready during an outage, which its metrics report.
  selector:
    {{- include "coldgraph.selector" . | nindent 4 }}
    app.kubernetes.io/component: transfer
  ports:
    - {name: metrics, port: 9464, targetPort: metrics}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "coldgraph.metadata" (list . "metrics") | nindent 2 }}
    {{- with .Values.serviceMonitor.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  selector:
    matchLabels:
      {{- include "coldgraph.selector" . | nindent 6 }}
      app.kubernetes.io/component: metrics
  endpoints:
    - {port: metrics, interval: {{ .Values.serviceMonitor.interval }}}
{{- end }}
