import pytest

from checks.base.language import use_language
from checks.time.schedule_words import in_words


@pytest.mark.parametrize(
    ("schedule", "words"),
    [
        ("30 6 * * *", "At 06:30 every day"),
        ("TZ=UTC 0 6,18 * * 1,7", "At 06:00, 18:00 on Monday, Sunday (UTC)"),
        ("5 0 1 * *", "At 00:05 on day 1 of each month"),
        ("*/15 * * * *", "Every 15 minutes"),
        ("10 */2 * * *", "Every 2 hours, at minute 10"),
        ("0 6 1 * 1", "On the cron schedule 0 6 1 * 1"),
    ],
)
def test_outside_english_a_schedule_is_told_in_messages_that_can_be_translated(schedule, words):
    with use_language("eo"):  # It has no catalogue, so the messages show as they are.
        assert in_words(schedule) == words
