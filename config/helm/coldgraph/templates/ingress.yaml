{{- if .Values.ingress.enabled }}
{{- $ingress := .Values.ingress }}
{{- $host := required "ingress.host is missing; write the name at which people find the page" $ingress.host -}}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  {{- include "coldgraph.metadata" (list . "ui") | nindent 2 }}
  {{- with $ingress.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  {{- with $ingress.className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- with $ingress.tlsSecret }}
  tls:
    - {hosts: [{{ quote $host }}], secretName: {{ quote . }}}
  {{- end }}
  rules:
    - host: {{ quote $host }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service:
                name: {{ include "coldgraph.name" . }}-ui
                port: {number: {{ .Values.service.port }}}
{{- end }}
