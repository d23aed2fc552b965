apiVersion: batch/v1
kind: Job
metadata:
  name: weir-migrate
spec:
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
      volumes: [{name: tmp, emptyDir: {}}]
      containers:
        - name: migrate
          image: weir
          args: [weir, migrate]
          envFrom: [{configMapRef: {name: weir}}, {secretRef: {name: weir}}]
          volumeMounts: [{name: tmp, mountPath: /tmp}]
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          resources: {requests: {cpu: 100m, memory: 256Mi}, limits: {cpu: "1", memory: 1Gi}}
