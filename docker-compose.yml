# Needs WEIR_SECRET_KEY and POSTGRES_PASSWORD, in the shell or in .env. See docs/operations.md.

x-weir: &weir
  # With no `image`: services that are built side by side cannot share a tag.
  build: .
  restart: unless-stopped
  environment:
    WEIR_SECRET_KEY: ${WEIR_SECRET_KEY:?Set it to a long random text}
    WEIR_DATABASE_URL: postgresql://weir:${POSTGRES_PASSWORD:?Set it to random letters and digits}@postgres/weir
    WEIR_LOG_FORMAT: json
    WEIR_BROKER_URL: redis://redis/0
    WEIR_PUBLIC_URL: ${WEIR_PUBLIC_URL:-http://127.0.0.1:8000}
    WEIR_OLD_SECRET_KEY: ${WEIR_OLD_SECRET_KEY:-}
    WEIR_HEARTBEAT_URL: ${WEIR_HEARTBEAT_URL:-}
    WEIR_HISTORY_DAYS: ${WEIR_HISTORY_DAYS:-}
    WEIR_EMAIL_URL: ${WEIR_EMAIL_URL:-}
    WEIR_EMAIL_FROM: ${WEIR_EMAIL_FROM:-}
    WEIR_WEBHOOK_NETWORKS: ${WEIR_WEBHOOK_NETWORKS:-}
    WEIR_WEBHOOK_PROXY: ${WEIR_WEBHOOK_PROXY:-}
    WEIR_WEBHOOK_PROXY_HOSTS: ${WEIR_WEBHOOK_PROXY_HOSTS:-}
    WEIR_SECRETS_PREFIX: ${WEIR_SECRETS_PREFIX:-}
    WEIR_SECRETS_DIR: ${WEIR_SECRETS_DIR:-}
    WEIR_OIDC_ISSUER: ${WEIR_OIDC_ISSUER:-}
    WEIR_OIDC_CLIENT_ID: ${WEIR_OIDC_CLIENT_ID:-}
    WEIR_OIDC_CLIENT_SECRET: ${WEIR_OIDC_CLIENT_SECRET:-}
    WEIR_OIDC_ADMIN_GROUP: ${WEIR_OIDC_ADMIN_GROUP:-}
    WEIR_OIDC_GROUPS_CLAIM: ${WEIR_OIDC_GROUPS_CLAIM:-}
    WEIR_OIDC_SCOPES: ${WEIR_OIDC_SCOPES:-}
    WEIR_OIDC_SESSION_HOURS: ${WEIR_OIDC_SESSION_HOURS:-}
    WEIR_OIDC_TOKEN_DAYS: ${WEIR_OIDC_TOKEN_DAYS:-}
    WEIR_PASSWORDS: ${WEIR_PASSWORDS:-}
    WEIR_REGION: ${WEIR_REGION:-cn}
    WEIR_ALLOWED_HOSTS: ${WEIR_ALLOWED_HOSTS:-}
    WEIR_TRUSTED_PROXIES: ${WEIR_TRUSTED_PROXIES:-}
    WEIR_GATE_THREADS: ${WEIR_GATE_THREADS:-}
    WEIR_CHECK_THREADS: ${WEIR_CHECK_THREADS:-}
    WEIR_JOB_MEMORY_MB: ${WEIR_JOB_MEMORY_MB:-}
    WEIR_CALLS_PER_MINUTE: ${WEIR_CALLS_PER_MINUTE:-}
    WEIR_GATE_HOLD_SECONDS: ${WEIR_GATE_HOLD_SECONDS:-5}
  depends_on:
    migrate: {condition: service_completed_successfully}
    redis: {condition: service_healthy}

x-health: &health {interval: 60s, timeout: 30s, start_period: 60s}

services:
  migrate:
    <<: *weir
    command: weir migrate
    restart: "no"
    depends_on:
      postgres: {condition: service_healthy}
  web:
    <<: *weir
    command: gunicorn weir.wsgi --bind 0.0.0.0:8000 --workers 2 --threads 16
    ports: ["127.0.0.1:8000:8000"]
    healthcheck:
      <<: *health
      test: [CMD, python, -c, "import requests; requests.get('http://127.0.0.1:8000/healthz').raise_for_status()"]
  gates:
    <<: *weir
    command: celery --app weir.celery worker --queues gates --pool threads --concurrency 2
    healthcheck: {<<: *health, test: weir health gates}
  checks:
    <<: *weir
    command: celery --app weir.celery worker --queues checks --pool threads --concurrency 2
    healthcheck: {<<: *health, test: weir health checks}
  deliveries:
    <<: *weir
    command: celery --app weir.celery worker --queues deliveries --pool threads --concurrency 24
    healthcheck: {<<: *health, test: weir health deliveries}
  tick:
    <<: *weir
    command: celery --app weir.celery worker --queues tick --pool solo
    healthcheck: {<<: *health, test: weir health scheduler}
  beat:
    <<: *weir
    command: celery --app weir.celery beat --scheduler celery.beat.Scheduler
    healthcheck: {<<: *health, test: weir health scheduler}
  postgres:
    image: postgres:17
    # Each thread of each service keeps a connection, and parallel queries outgrow Docker's 64 MB.
    command: postgres -c max_connections=300
    shm_size: 256mb
    restart: unless-stopped
    environment:
      POSTGRES_USER: weir
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes: ["store:/var/lib/postgresql/data"]
    healthcheck: {test: pg_isready --host 127.0.0.1 --username weir, interval: 3s, retries: 20}
  redis:
    image: redis:7
    # It would refuse all writes once a snapshot had failed.
    command: [redis-server, --save, ""]
    restart: unless-stopped
    healthcheck: {test: redis-cli ping, interval: 3s, retries: 20}
  # To try Weir on: docker compose --profile hive up, then connect to hive://hive:10000/default.
  hive:
    image: apache/hive:4.0.1
    profiles: [hive]
    environment: {SERVICE_NAME: hiveserver2}

volumes:
  store:
