{{/* The start of every object's name. It leaves room for the longest ending. */}}
{{- define "coldgraph.name" -}}
{{- $name := ternary .Release.Name (print .Release.Name "-coldgraph") (contains "coldgraph" .Release.Name) -}}
{{- $name | replace "." "-" | trunc 53 | trimSuffix "-" -}}
{{- end }}

{{- define "coldgraph.selector" -}}
app.kubernetes.io/name: coldgraph
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "coldgraph.labels" -}}
{{ include "coldgraph.selector" . }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{/* The metadata of an object in the release's namespace. It takes a list: the root, and the name's ending. */}}
{{- define "coldgraph.metadata" -}}
{{- $root := first . -}}
name: {{ include "coldgraph.name" $root }}-{{ last . }}
namespace: {{ $root.Release.Namespace | quote }}
labels:
  {{- include "coldgraph.labels" $root | nindent 2 }}
{{- end }}

{{/* The metadata of an object in the snapshots' namespace. */}}
{{- define "coldgraph.snapshotMetadata" -}}
name: {{ include "coldgraph.name" . }}-snapshots
namespace: {{ include "coldgraph.snapshotNamespace" . | quote }}
labels:
  {{- include "coldgraph.labels" . | nindent 2 }}
{{- end }}
