apiVersion: v1
kind: Service
metadata:
  name: weir
spec:
  selector: {app.kubernetes.io/name: weir, app.kubernetes.io/component: web}
  ports: [{name: http, port: 80, targetPort: http}]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: weir-web
spec:
  replicas: 2
  selector:
    matchLabels: &labels {app.kubernetes.io/name: weir, app.kubernetes.io/component: web}
  template:
    metadata:
      labels: *labels
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
      volumes: [{name: tmp, emptyDir: {}}]
      initContainers:
        - name: wait-for-migration
          image: weir
          args: [weir, migrate, --check]
          envFrom: &settings [{configMapRef: {name: weir}}, {secretRef: {name: weir}}]
          volumeMounts: &tmp [{name: tmp, mountPath: /tmp}]
          securityContext: &restricted
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          resources: {requests: {cpu: 100m, memory: 256Mi}, limits: {cpu: "1", memory: 1Gi}}
      containers:
        - name: web
          image: weir
          args: [gunicorn, weir.wsgi, --bind, "0.0.0.0:8000", --workers, "2", --threads, "16"]
          ports: [{name: http, containerPort: 8000}]
          envFrom: *settings
          volumeMounts: *tmp
          securityContext: *restricted
          resources: {requests: {cpu: 250m, memory: 1Gi}, limits: {cpu: "2", memory: 3Gi}}
          # Not /readyz: the console must stay up to say that a worker is down.
          readinessProbe: {httpGet: {path: /healthz, port: http}, timeoutSeconds: 10}
          # Not /healthz: a restart does not bring the store back.
          livenessProbe: {tcpSocket: {port: http}, initialDelaySeconds: 30}
