from tests.support.watching import detector, next_morning, schema, start_watch  # noqa: F401
