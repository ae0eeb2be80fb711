"""Child processes, the temporary server, the console, and running DVC's stages."""
