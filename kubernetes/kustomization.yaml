# Needs PostgreSQL, Redis and the secret `weir`. See docs/containers.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [migrate.yaml, web.yaml, workers.yaml]
images:
  - {name: weir, newName: registry.example.com/weir, newTag: 0.1.0}
configMapGenerator:
  - name: weir
    literals:
      - WEIR_PUBLIC_URL=https://weir.example.com
      - WEIR_LOG_FORMAT=json
      # The only folder that the pods can write to is /tmp.
      - HOME=/tmp
