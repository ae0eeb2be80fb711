"""Runs the stages: as tasks or as child processes, under the run lock, with a console."""
