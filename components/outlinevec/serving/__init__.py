"""The HTTP server: embeddings in OpenAI's format, search and tags."""
