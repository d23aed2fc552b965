import logging
import re

_SIGNED_LINK = re.compile(r"^/(ack|password|recover|setup)/.*", re.DOTALL)


class WithoutLinks(logging.Filter):
    """Django logs the path of a request that fails, and some paths let their holder in."""

    def filter(self, record: logging.LogRecord) -> bool:
        if isinstance(record.args, tuple):
            record.args = tuple(
                _SIGNED_LINK.sub(r"/\1/***", each) if isinstance(each, str) else each
                for each in record.args
            )
        return True
