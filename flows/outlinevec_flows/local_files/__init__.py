"""Looks after a workspace's files on this machine: their modes, .gitignore, and damage."""
