PYTHON ?= python3.11
BIN := .venv/bin
INSTALLED := .venv/.installed

.PHONY: setup demo test quick lint pins
setup: $(INSTALLED)

$(INSTALLED): pyproject.toml infra/requirements.txt infra/install.sh
	PYTHON="$(PYTHON)" sh infra/install.sh
	touch $@

demo: setup
	$(BIN)/outlinevec run

test: lint
	$(BIN)/pytest

quick: lint
	$(BIN)/pytest -m "not slow"

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Resolved for a CPU torch; install.sh picks the build, which brings its own CUDA packages.
pins:
	$(BIN)/uv pip compile --quiet pyproject.toml --extra dev --no-header --no-annotate \
		$(if $(PIP_FIND_LINKS),--find-links "$(PIP_FIND_LINKS)",--torch-backend cpu) \
		--upgrade-package torch --output-file infra/requirements.txt
	sed -i.old 's/+cpu$$//' infra/requirements.txt && rm infra/requirements.txt.old
