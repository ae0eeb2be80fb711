"""What drives the library: stages, Prefect flows and the command line."""

import outlinevec  # noqa: F401  (switches telemetry off before any tool is imported)
