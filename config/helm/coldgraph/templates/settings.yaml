{{- if contains "\x00" .Values.settings }}
{{- fail "settings: the file is not UTF-8 text; save it as that" }}
{{- end }}
{{- $settings := fromYaml .Values.settings }}
{{- with $settings.Error }}
{{- fail (print "settings: this is not the text of a coldgraph.yaml (" . "); give the file with --set-file settings=coldgraph.yaml") }}
{{- end }}
{{- $amqpLogin := contains "@" (toString ($settings.amqp).url) }}
{{- range $secret, $isSet := dict
  "neo4jPassword" ($settings.neo4j).password
  "elasticsearchPassword" ($settings.elasticsearch).password
  "elasticsearchApiKey" ($settings.elasticsearch).api_key
  "amqpUrl" $amqpLogin
  "uiToken" ($settings.ui).token
  "oidcClientSecret" (($settings.ui).oidc).client_secret
  "snapshotPassword" ($settings.snapshots).password }}
{{- if $isSet }}
{{- fail (printf "settings: it has a secret, which a ConfigMap would show; put that in a Secret, and name it in secrets.%s" $secret) }}
{{- end }}
{{- end }}
{{- if ($settings.snapshots).registry_password }}
{{- fail "settings: snapshots.registry_password is for Docker; give imagePullSecrets in snapshots.kubernetes.pod_template" }}
{{- end -}}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "coldgraph.metadata" (list . "settings") | nindent 2 }}
data:
  coldgraph.yaml: {{ quote .Values.settings }}
