"""The one training loop, and tuning."""
