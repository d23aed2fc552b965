apiVersion: apps/v1
kind: Deployment
metadata:
  name: weir-workers
spec:
  # Each of these containers can run more than once, even beat.
  replicas: 1
  selector:
    matchLabels: &labels {app.kubernetes.io/name: weir, app.kubernetes.io/component: workers}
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
          resources: &small {requests: {cpu: 100m, memory: 256Mi}, limits: {cpu: "1", memory: 1Gi}}
      containers:
        - name: gates
          image: weir
          args: [celery, --app, weir.celery, worker, --queues, gates, --pool, threads, --concurrency, "2"]
          envFrom: *settings
          volumeMounts: *tmp
          securityContext: *restricted
          # One job may use half of the memory limit.
          resources: &large {requests: {cpu: 500m, memory: 1Gi}, limits: {cpu: "2", memory: 4Gi}}
          livenessProbe:
            {exec: {command: [weir, health, gates]}, periodSeconds: 60, timeoutSeconds: 30, failureThreshold: 5}
        - name: checks
          image: weir
          args: [celery, --app, weir.celery, worker, --queues, checks, --pool, threads, --concurrency, "2"]
          envFrom: *settings
          volumeMounts: *tmp
          securityContext: *restricted
          resources: *large
          livenessProbe:
            {exec: {command: [weir, health, checks]}, periodSeconds: 60, timeoutSeconds: 30, failureThreshold: 5}
        - name: deliveries
          image: weir
          args: [celery, --app, weir.celery, worker, --queues, deliveries, --pool, threads, --concurrency, "24"]
          envFrom: *settings
          volumeMounts: *tmp
          securityContext: *restricted
          resources: *small
          livenessProbe:
            {exec: {command: [weir, health, deliveries]}, periodSeconds: 60, timeoutSeconds: 30, failureThreshold: 5}
        - name: tick
          image: weir
          args: [celery, --app, weir.celery, worker, --queues, tick, --pool, solo]
          envFrom: *settings
          volumeMounts: *tmp
          securityContext: *restricted
          resources: *small
          livenessProbe:
            {exec: {command: [weir, health, scheduler]}, periodSeconds: 60, timeoutSeconds: 30, failureThreshold: 5}
        - name: beat
          image: weir
          args: [celery, --app, weir.celery, beat, --scheduler, celery.beat.Scheduler]
          envFrom: *settings
          volumeMounts: *tmp
          securityContext: *restricted
          resources: *small
          livenessProbe:
            {exec: {command: [weir, health, scheduler]}, periodSeconds: 60, timeoutSeconds: 30, failureThreshold: 5}
