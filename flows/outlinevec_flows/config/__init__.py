"""The schemas of params.yaml, of configs/ and of a team's environment variables."""
