"""What drives the library: stages, Prefect flows and the command line."""

from outlinevec.telemetry import switch_off

switch_off()  # before Prefect is imported, which starts a server before any code of a flow runs
