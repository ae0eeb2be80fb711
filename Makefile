PYTHON ?= python3.11
BIN := .venv/bin
INSTALLED := .venv/.installed
MERMAID := .venv/mermaid/.installed

# Stages and tests start hundreds of interpreters, and each would compile the source again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: setup demo test quick lint docs gpu pins
setup: $(INSTALLED)

$(INSTALLED): pyproject.toml infra/requirements.txt infra/install.sh
	PYTHON="$(PYTHON)" sh infra/install.sh
	touch $@

demo: setup
	$(BIN)/outlinevec run

test: lint
	$(BIN)/pytest -n 2 --dist loadfile

quick: lint
	$(BIN)/pytest -n 2 --dist loadfile -m "not slow"

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: setup $(MERMAID)
	NO_MKDOCS_2_WARNING=1 $(BIN)/mkdocs build --strict

# The site carries its own copy of mermaid, which the theme would otherwise load from another host.
$(MERMAID): Makefile | $(INSTALLED)
	npm install --silent --ignore-scripts --no-audit --no-fund --no-update-notifier \
		--prefix .venv/mermaid @mermaid-js/tiny@11.17.2
	touch $@

# For a host that has only torch, numpy, pyarrow and safetensors: it installs nothing.
gpu: GPU_PYTHON ?= $(firstword $(wildcard $(BIN)/python) python3)
gpu:
	PYTHONPATH=components $(GPU_PYTHON) -m unittest discover --verbose tests/gpu
	PYTHONPATH=components $(GPU_PYTHON) -m outlinevec.models.recurrent.speed

# Resolved for a CPU torch; install.sh picks the build, which brings its own CUDA packages.
pins:
	$(BIN)/uv pip compile --quiet pyproject.toml --extra dev --extra ocr --no-header --no-annotate \
		$(if $(PIP_FIND_LINKS),--find-links "$(PIP_FIND_LINKS)",--torch-backend cpu) \
		--upgrade-package torch --output-file infra/requirements.txt
	sed -i.old 's/+cpu$$//' infra/requirements.txt && rm infra/requirements.txt.old
