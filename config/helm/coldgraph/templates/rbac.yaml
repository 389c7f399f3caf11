apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "coldgraph.metadata" (list . "transfer") | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "coldgraph.snapshotMetadata" . | nindent 2 }}
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [create, get, list, delete]
  # The agent steers the import over the pod's input and output, and copies in the CSV files and the expiry.
  - apiGroups: [""]
    resources: [pods/attach, pods/exec]
    verbs: [create]
  # The namespace's uid tells this cluster from any other.
  - apiGroups: [""]
    resources: [namespaces]
    resourceNames: [{{ include "coldgraph.snapshotNamespace" . | quote }}]
    verbs: [get]
  # A pod names its owner by uid.
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [{{ include "coldgraph.name" . }}-snapshots]
    verbs: [get]
  # This is for `coldgraph doctor`.
  - apiGroups: [""]
    resources: [resourcequotas]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- include "coldgraph.snapshotMetadata" . | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: {{ include "coldgraph.name" . }}-snapshots
subjects:
  - kind: ServiceAccount
    name: {{ include "coldgraph.name" . }}-transfer
    namespace: {{ .Release.Namespace | quote }}
