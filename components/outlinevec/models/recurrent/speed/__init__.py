"""Training speed beside the plain implementation. It needs only what `models` needs."""
