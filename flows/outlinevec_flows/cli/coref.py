def coref() -> None:
    raise NotImplementedError
