# A team's stores, servers and workers on one host; see docs/team.md.
# Secrets come from the environment, and every published port is on loopback.
name: outlinevec

x-image: &image
  image: outlinevec:0.1.0
  pull_policy: never  # built from infra/Dockerfile
  restart: unless-stopped

x-database: &database
  PGPASSWORD: ${PGPASSWORD:?choose a password for PostgreSQL}

x-keys: &keys
  AWS_ACCESS_KEY_ID: ${AWS_ACCESS_KEY_ID:?choose a key for S3}
  AWS_SECRET_ACCESS_KEY: ${AWS_SECRET_ACCESS_KEY:?choose a secret for S3}

x-s3: &s3
  <<: *keys
  AWS_ENDPOINT_URL: http://s3:8333
  AWS_DEFAULT_REGION: us-east-1

x-prefect: &prefect
  PREFECT_API_URL: http://prefect:4200/api
  PREFECT_API_AUTH_STRING: ${PREFECT_API_AUTH_STRING:?choose USER:PASSWORD for Prefect}

x-stores: &stores
  OUTLINEVEC_MLFLOW_URL: postgresql://outlinevec@postgres/mlflow
  OUTLINEVEC_ARTIFACTS_URL: s3://outlinevec/mlflow

x-worker: &worker
  <<: *image
  command: prefect worker start --pool team --type process --limit 1
  environment:
    <<: [*database, *s3, *prefect, *stores]
    OUTLINEVEC_CATALOG_URL: postgresql://outlinevec@postgres/catalog
    OUTLINEVEC_OPTUNA_URL: postgresql://outlinevec@postgres/optuna
    OUTLINEVEC_DASK_ADDRESS: tcp://dask-scheduler:8786
    # A name with no value takes the host's, if the host has one.
    OUTLINEVEC_HEARTBEAT_URL:
    OUTLINEVEC_WEBHOOK_URL:
  # For proxies, certificates and the $NAME secrets of sources, whose names are the user's.
  env_file: [{path: "${HOME}/.config/outlinevec/workers.env", required: false}]
  volumes: [workspace:/workspace]
  shm_size: 2gb
  depends_on:
    bucket: {condition: service_completed_successfully}
    dask-worker: {condition: service_started}
    mlflow: {condition: service_healthy}
    prefect: {condition: service_healthy}

x-patience: &patience
  interval: 5s
  retries: 5
  start_period: 2m

services:
  postgres:
    image: postgres:15-bookworm
    restart: unless-stopped
    environment:
      POSTGRES_USER: outlinevec
      POSTGRES_PASSWORD: ${PGPASSWORD:?choose a password for PostgreSQL}
    volumes:
      - postgres:/var/lib/postgresql/data
      - ./databases.sql:/docker-entrypoint-initdb.d/databases.sql:ro
    ports: ["127.0.0.1:5432:5432"]
    healthcheck:
      <<: *patience
      test: pg_isready -h 127.0.0.1 -U outlinevec

  # Only the S3 port asks for keys, so the others stay inside the container.
  s3:
    image: chrislusf/seaweedfs:4.18
    restart: unless-stopped
    command: >-
      server -dir=/data -ip=127.0.0.1 -ip.bind=127.0.0.1 -master.telemetry=false
      -master.volumeSizeLimitMB=1024 -volume.max=0
      -s3 -s3.ip.bind=0.0.0.0 -s3.port.iceberg=0
    environment: *keys
    volumes: [s3:/data]
    ports: ["127.0.0.1:8333:8333"]
    healthcheck:
      <<: *patience
      test: wget -q -O /dev/null http://127.0.0.1:8333/healthz

  bucket:
    <<: *image
    restart: "no"
    command:
      - python
      - -c
      - |
        import boto3
        s3 = boto3.client("s3")
        if "outlinevec" not in [bucket["Name"] for bucket in s3.list_buckets()["Buckets"]]:
            s3.create_bucket(Bucket="outlinevec")
    environment: *s3
    depends_on:
      s3: {condition: service_healthy}

  prefect:
    <<: *image
    command: >-
      uvicorn --factory outlinevec_flows.services.prefect_server:create_app
      --host 0.0.0.0 --port 4200 --log-level warning
    environment:
      <<: [*database, *prefect]
      # In memory, as by default, a restart would lose the lease of a run and never free its slot.
      PREFECT_SERVER_CONCURRENCY_LEASE_STORAGE: prefect.server.concurrency.lease_storage.filesystem
      PREFECT_SERVER_DATABASE_CONNECTION_URL: postgresql+asyncpg://outlinevec@postgres/prefect
      PREFECT_SERVER_LOGS_STREAM_OUT_ENABLED: "true"
      PREFECT_SERVER_LOGS_STREAM_PUBLISHING_ENABLED: "true"
      PREFECT_SERVER_UI_STATIC_DIRECTORY: /tmp/ui
    volumes: [prefect:/home/outlinevec]
    ports: ["127.0.0.1:4200:4200"]
    healthcheck:
      <<: *patience
      test: python -c "import httpx; httpx.get('http://127.0.0.1:4200/api/health').raise_for_status()"
    depends_on:
      postgres: {condition: service_healthy}

  mlflow:
    <<: *image
    command: mlflow server --host 0.0.0.0 --workers 2 --no-serve-artifacts
    environment:
      <<: [*database, *s3]
      MLFLOW_BACKEND_STORE_URI: postgresql+psycopg://outlinevec@postgres/mlflow
      MLFLOW_DEFAULT_ARTIFACT_ROOT: s3://outlinevec/mlflow
      MLFLOW_SERVER_ENABLE_JOB_EXECUTION: "false"
    ports: ["127.0.0.1:5000:5000"]
    healthcheck:
      <<: *patience
      test: python -c "import httpx; httpx.get('http://127.0.0.1:5000/health').raise_for_status()"
    depends_on:
      postgres: {condition: service_healthy}

  # It starts again until the workspace has been made, and without a key it refuses to start.
  serve:
    <<: *image
    command: outlinevec serve --host 0.0.0.0 --rerank
    environment:
      <<: [*database, *s3, *stores]
      OUTLINEVEC_API_KEY:  # the host's
    volumes: [workspace:/workspace]
    ports: ["127.0.0.1:8000:8000"]
    depends_on:
      bucket: {condition: service_completed_successfully}
      mlflow: {condition: service_healthy}

  # Whoever reaches Dask can run code on it, so it publishes no port.
  dask-scheduler:
    <<: *image
    command: dask scheduler --no-dashboard

  dask-worker:
    <<: *image
    command: dask worker tcp://dask-scheduler:8786 --nthreads 1 --no-dashboard
    environment: *prefect
    deploy: {replicas: 2}
    depends_on: [dask-scheduler]

  worker:
    <<: *worker
    profiles: [cpu]

  gpu-worker:
    <<: *worker
    profiles: [gpu]
    deploy:
      resources:
        reservations:
          devices:
            - {driver: nvidia, count: all, capabilities: [gpu]}

volumes:
  postgres:
  prefect:
  s3:
  workspace:
