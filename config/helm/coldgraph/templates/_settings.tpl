{{/*
The settings as JSON, for the few keys that the chart follows. coldgraph checks the rest when it starts. This refuses
a secret, which the ConfigMap and Helm's history would show.
*/}}
{{- define "coldgraph.settings" -}}
{{- if contains "\x00" .Values.settings }}
{{- fail "settings: the file is not UTF-8 text; save it as that" }}
{{- end }}
{{- $settings := fromYaml .Values.settings }}
{{- with $settings.Error }}
{{- fail (print "settings: this is not the text of a coldgraph.yaml (" . "); give the file with --set-file settings=coldgraph.yaml") }}
{{- end }}
{{- range $section := list "neo4j" "elasticsearch" "amqp" "ui" "ui.oidc" "snapshots" "snapshots.kubernetes" }}
{{- $keys := $settings }}
{{- range splitList "." $section }}
{{- $keys = get $keys . | default dict }}
{{- end }}
{{- if not (kindIs "map" $keys) }}
{{- fail (printf "settings: %s needs keys with values; write each as \"key: value\" under it" $section) }}
{{- end }}
{{- end }}
{{- range $secret, $isSet := dict
  "neo4jPassword" (or ($settings.neo4j).password (contains "@" (toString ($settings.neo4j).url)))
  "elasticsearchPassword" (or ($settings.elasticsearch).password (contains "@" (toString ($settings.elasticsearch).url)))
  "elasticsearchApiKey" ($settings.elasticsearch).api_key
  "amqpUrl" (contains "@" (toString ($settings.amqp).url))
  "uiToken" ($settings.ui).token
  "oidcClientSecret" (($settings.ui).oidc).client_secret
  "snapshotPassword" ($settings.snapshots).password }}
{{- if $isSet }}
{{- fail (printf "settings: it has a secret, which a ConfigMap would show; put that in a Secret, and name it in secrets.%s" $secret) }}
{{- end }}
{{- end }}
{{- if ($settings.snapshots).registry_password }}
{{- fail "settings: snapshots.registry_password is for Docker; give imagePullSecrets in snapshots.kubernetes.pod_template" }}
{{- end }}
{{- toJson $settings }}
{{- end }}

{{- define "coldgraph.snapshotNamespace" -}}
{{- (((include "coldgraph.settings" . | fromJson).snapshots).kubernetes).namespace | default .Release.Namespace -}}
{{- end }}
