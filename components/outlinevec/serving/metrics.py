"""What /metrics gives Prometheus."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, Info


class Metrics:
    def __init__(self) -> None:
        self.registry = own = CollectorRegistry()
        self.requests = Counter(
            "outlinevec_requests", "Requests answered.", ["route", "status"], registry=own
        )
        self.seconds = Histogram(
            "outlinevec_request_seconds", "Time to answer.", ["route"], registry=own
        )
        self.texts = Counter("outlinevec_texts", "Texts embedded.", ["model"], registry=own)
        self.batches = Histogram(
            "outlinevec_batch_requests",
            "Requests that shared a batch.",
            buckets=(1, 2, 4, 8, 16, 32, 64),
            registry=own,
        )
        self.waiting = Gauge("outlinevec_waiting_requests", "Requests under way.", registry=own)
        self.champion = Info("outlinevec_champion", "The version that is served.", registry=own)
