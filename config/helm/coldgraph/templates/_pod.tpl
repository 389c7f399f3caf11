{{/*
podMetadata, podSpec and env describe one of coldgraph's pods. Each takes a dict:
  root        the chart's root
  component   the pod's part in the system, and its container's name
  args        coldgraph's arguments
  secrets     the keys of .Values.secrets that it needs, besides those that all do
  usesCluster whether it gets the service account
  resources   those of its container
  workVolume  the source of /work, if not an emptyDir
  container   more keys of its container, as YAML
*/}}
{{- define "coldgraph.podMetadata" -}}
labels:
  {{- include "coldgraph.labels" .root | nindent 2 }}
  app.kubernetes.io/component: {{ .component }}
  {{- with .root.Values.podLabels }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
annotations:
  checksum/settings: {{ sha256sum .root.Values.settings | quote }}
  {{- with .root.Values.podAnnotations }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
{{- end }}

{{- define "coldgraph.podSpec" -}}
{{- $values := .root.Values -}}
{{- $name := include "coldgraph.name" .root -}}
{{- $repository := required "image.repository is missing; build the Dockerfile, push the image, and name it there" $values.image.repository -}}
{{- if .usesCluster -}}
serviceAccountName: {{ $name }}-transfer
{{ end -}}
automountServiceAccountToken: {{ .usesCluster | default false }}
{{- /* The variables of a Service named coldgraph-ui would look like settings. */}}
enableServiceLinks: false
{{- range $key := list "imagePullSecrets" "nodeSelector" "tolerations" "affinity" }}
{{- with get $values $key }}
{{ $key }}:
  {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}
securityContext:
  {{- toYaml $values.podSecurityContext | nindent 2 }}
volumes:
  - name: settings
    configMap: {name: {{ $name }}-settings}
  - name: tmp
    emptyDir: {}
  - name: work
    {{- .workVolume | default (dict "emptyDir" dict) | toYaml | nindent 4 }}
  {{- with $values.extraVolumes }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
containers:
  - name: {{ .component }}
    image: {{ printf "%s:%s" $repository ($values.image.tag | default .root.Chart.AppVersion) | quote }}
    imagePullPolicy: {{ $values.image.pullPolicy }}
    args: {{ toJson .args }}
    env:
      {{- include "coldgraph.env" . | nindent 6 }}
    volumeMounts:
      - {name: settings, mountPath: /etc/coldgraph, readOnly: true}
      - {name: tmp, mountPath: /tmp}
      - {name: work, mountPath: /work}
      {{- with $values.extraVolumeMounts }}
      {{- toYaml . | nindent 6 }}
      {{- end }}
    resources:
      {{- toYaml .resources | nindent 6 }}
    securityContext:
      allowPrivilegeEscalation: false
      readOnlyRootFilesystem: true
      capabilities: {drop: [ALL]}
    terminationMessagePolicy: FallbackToLogsOnError
    {{- with .container }}
    {{- . | nindent 4 }}
    {{- end }}
{{- end }}

{{/* Variables outrank the settings file. */}}
{{- define "coldgraph.env" -}}
{{- $values := .root.Values -}}
{{- $name := include "coldgraph.name" .root -}}
{{- $ui := (include "coldgraph.settings" .root | fromJson).ui -}}
- {name: COLDGRAPH_CONFIG, value: /etc/coldgraph/coldgraph.yaml}
- {name: COLDGRAPH_UI_LISTEN, value: ":8080"}
- {name: COLDGRAPH_METRICS_LISTEN, value: ":9464"}
- {name: COLDGRAPH_SNAPSHOTS_WORK_DIR, value: /work}
- {name: COLDGRAPH_SNAPSHOTS_ENGINE, value: kubernetes}
- {name: COLDGRAPH_SNAPSHOTS_KUBERNETES_NAMESPACE, value: {{ include "coldgraph.snapshotNamespace" .root | quote }}}
- {name: COLDGRAPH_SNAPSHOTS_KUBERNETES_OWNER, value: {{ $name }}-snapshots}
{{- if and $values.ingress.enabled (not ($ui).public_url) }}
- {name: COLDGRAPH_UI_PUBLIC_URL, value: "http{{ if $values.ingress.tlsSecret }}s{{ end }}://{{ $values.ingress.host }}"}
{{- end }}
{{- /* An Ingress does not pass Bolt on, so drivers are sent to the Service. */}}
{{- if and $values.ingress.enabled (not ($ui).bolt_url) }}
- name: COLDGRAPH_UI_BOLT_URL
  value: bolt{{ if ($ui).tls_cert_file }}+s{{ end }}://{{ $name }}-ui.{{ .root.Release.Namespace }}.svc:{{ $values.service.port }}
{{- end }}
{{- $variables := dict
  "neo4jPassword" "NEO4J_PASSWORD"
  "elasticsearchPassword" "ELASTICSEARCH_PASSWORD"
  "elasticsearchApiKey" "ELASTICSEARCH_API_KEY"
  "amqpUrl" "AMQP_URL"
  "uiToken" "UI_TOKEN"
  "oidcClientSecret" "UI_OIDC_CLIENT_SECRET"
  "snapshotPassword" "SNAPSHOTS_PASSWORD" }}
{{- range $secret := concat (list "elasticsearchPassword" "elasticsearchApiKey" "amqpUrl") .secrets }}
{{- with get $values.secrets $secret }}
- name: COLDGRAPH_{{ get $variables $secret }}
  valueFrom:
    secretKeyRef: {{ toJson . }}
{{- end }}
{{- end }}
{{- with $values.extraEnv }}
{{ toYaml . }}
{{- end }}
{{- end }}

{{/* /healthz fails while a server is down. A restart would not mend that, so it does not count for liveness. */}}
{{- define "coldgraph.agentProbes" -}}
ports:
  - {name: metrics, containerPort: 9464}
readinessProbe:
  httpGet: {path: /healthz, port: metrics}
  periodSeconds: 5
  timeoutSeconds: 20
livenessProbe:
  tcpSocket: {port: metrics}
  periodSeconds: 20
{{- end }}

{{/* The part of a Deployment's spec that all share. It takes the same dict. */}}
{{- define "coldgraph.selectorAndTemplate" -}}
selector:
  matchLabels:
    {{- include "coldgraph.selector" .root | nindent 4 }}
    app.kubernetes.io/component: {{ .component }}
template:
  metadata:
    {{- include "coldgraph.podMetadata" . | nindent 4 }}
  spec:
    {{- include "coldgraph.podSpec" . | nindent 4 }}
{{- end }}
