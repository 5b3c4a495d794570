import logging


def configure_logging() -> None:
    """Zmark's own messages, and other libraries' warnings. Messages name ids, never users' text."""
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(levelname)s %(name)s: %(message)s")
    for name in ("app", "models", "workers", "uvicorn"):
        logging.getLogger(name).setLevel(logging.INFO)
