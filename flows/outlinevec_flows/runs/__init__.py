"""The work that is recorded as MLflow runs: studies, trainings and registrations."""
