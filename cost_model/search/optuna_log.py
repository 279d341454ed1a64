"""Keep Optuna quiet about our own studies. Its log level is the user's, so that is never set."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from contextlib import contextmanager

_LOGGERS = ("optuna.storages.", "optuna.study.")


@contextmanager
def without_messages_about(study_name: str) -> Iterator[None]:
    """Optuna logs each study that it creates or loads. Import it before this block."""

    def is_wanted(record: logging.LogRecord) -> bool:
        return study_name not in record.getMessage()

    names = [name for name in list(logging.root.manager.loggerDict) if name.startswith(_LOGGERS)]
    loggers = list(map(logging.getLogger, names))
    for logger in loggers:
        logger.addFilter(is_wanted)
    try:
        yield
    finally:
        for logger in loggers:
            logger.removeFilter(is_wanted)
