# One image for every service. From the repository root: docker build -f infra/Dockerfile .
FROM python:3.11-slim-bookworm AS build

# Empty for torch's default build, which brings CUDA 13 and needs NVIDIA's driver 580 on the host.
# `cu126` suits older drivers and cards, and `cpu` saves several gigabytes.
ARG TORCH_BACKEND=""
RUN pip install --no-cache-dir "uv>=0.13,<0.14" && uv venv /opt/outlinevec
WORKDIR /source
COPY . .
RUN uv pip install --no-cache --compile-bytecode --python /opt/outlinevec/bin/python \
    ${TORCH_BACKEND:+--torch-backend "$TORCH_BACKEND"} --constraints infra/requirements.txt ".[ocr]"

# Debian's pandoc is too old to read AsciiDoc. conda-forge's is one static program.
FROM mambaorg/micromamba:2 AS pandoc
RUN micromamba create --yes --prefix /tmp/pandoc --channel conda-forge "pandoc>=3.9"

FROM python:3.11-slim-bookworm

# On a GPU torch hands some products to Triton, which builds its launchers with a C compiler.
ARG TORCH_BACKEND=""
RUN apt-get update \
    && apt-get install -y --no-install-recommends git tesseract-ocr tini \
        $([ "$TORCH_BACKEND" = cpu ] || echo gcc libc6-dev) \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 1000 outlinevec \
    && install -d -o outlinevec -g outlinevec /workspace
COPY --from=build /opt/outlinevec /opt/outlinevec
COPY --from=pandoc /tmp/pandoc/bin/pandoc /usr/local/bin/pandoc

# Prefect's and MLflow's own commands do not switch reporting off, as outlinevec's does.
ENV PATH=/opt/outlinevec/bin:$PATH \
    HF_HOME=/workspace/state/huggingface \
    DO_NOT_TRACK=true \
    DVC_NO_ANALYTICS=1 \
    MLFLOW_DISABLE_TELEMETRY=true \
    MLFLOW_MODEL_CATALOG_URI="" \
    PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY=false \
    PREFECT_SERVER_ANALYTICS_ENABLED=false
USER 1000
WORKDIR /workspace
ENTRYPOINT ["tini", "--"]
CMD ["outlinevec", "--help"]
