"""Sentence embeddings learned from the structure of documents."""

from outlinevec.telemetry import switch_off

switch_off()
