"""What leaves a workspace: `prune`, `forget`, and documents that are gone from their source."""
