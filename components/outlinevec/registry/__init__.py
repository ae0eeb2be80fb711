"""MLflow: tracking, model packaging, and the gate that moves `champion`."""
