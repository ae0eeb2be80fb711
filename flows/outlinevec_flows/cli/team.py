def deploy() -> None:
    raise NotImplementedError
