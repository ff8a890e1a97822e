import logging

import pytest

_LOGGER = logging.getLogger("sixfold.readers.files")


class _Raise(logging.Handler):
    def stop(self):
        _LOGGER.removeHandler(self)

    def emit(self, record):
        if record.exc_info:
            raise record.exc_info[1]


@pytest.fixture(autouse=True)
def reader_bugs_raise(caplog):
    """A user is told of a bug in a reader, and the rest is read. Here it must fail the test."""
    handler = _Raise()
    caplog.set_level(logging.DEBUG, _LOGGER.name)
    _LOGGER.addHandler(handler)
    yield handler
    handler.stop()
