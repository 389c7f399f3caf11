{{- define "coldgraph.uiProbes" -}}
{{- $scheme := ternary "HTTP" "HTTPS" (empty ((include "coldgraph.settings" . | fromJson).ui).tls_cert_file) -}}
ports:
  - {name: page, containerPort: 8080}
# A new replica gets visitors once it has reached Elasticsearch. It keeps them in a later outage, to tell them of that.
startupProbe:
  httpGet: {path: /healthz, port: page, scheme: {{ $scheme }}}
  periodSeconds: 2
  timeoutSeconds: 25
  failureThreshold: 1800
readinessProbe:
  httpGet: {path: /static/icon.svg, port: page, scheme: {{ $scheme }}}
  periodSeconds: 5
  timeoutSeconds: 5
livenessProbe:
  httpGet: {path: /static/icon.svg, port: page, scheme: {{ $scheme }}}
  periodSeconds: 20
  timeoutSeconds: 10
# The Service needs a moment to stop sending visitors to a replica that is ending.
lifecycle:
  preStop:
    sleep: {seconds: 5}
{{- end -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "coldgraph.metadata" (list . "ui") | nindent 2 }}
spec:
  replicas: {{ .Values.ui.replicas }}
  {{- include "coldgraph.selectorAndTemplate" (dict
    "root" .
    "component" "ui"
    "args" (list "ui")
    "secrets" (list "uiToken" "oidcClientSecret")
    "resources" .Values.ui.resources
    "container" (include "coldgraph.uiProbes" .)) | nindent 2 }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "coldgraph.metadata" (list . "ui") | nindent 2 }}
  {{- with .Values.service.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  type: {{ .Values.service.type }}
  selector:
    {{- include "coldgraph.selector" . | nindent 4 }}
    app.kubernetes.io/component: ui
  ports:
    # The port speaks Bolt beside HTTP, so a service mesh must not take it for HTTP alone.
    - {name: tcp-page, port: {{ .Values.service.port }}, targetPort: page}
