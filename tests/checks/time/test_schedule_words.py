import pytest

from checks.base.language import use_language
from checks.time.schedule_words import in_words


@pytest.mark.parametrize(
    ("schedule", "words"),
    [
        ("30 6 * * *", "At 06:30 every day"),
        ("TZ=UTC 0 6,18 * * 1,7", "At 06:00, 18:00 on Monday, Sunday (UTC)"),
        ("5 0 1 * *", "At 00:05 on day 1 of the month"),
        ("*/15 * * * *", "Every 15 minutes"),
        ("10 */2 * * *", "Every 2 hours, at minute 10"),
        ("0 6 1 * 1", "At 06:00 on day 1 of the month, and on Monday"),
        ("30 6 * * MON-FRI", "At 06:30 on Monday to Friday"),
        ("0 6 L 1,7 *", "At 06:00 on the last day of the month in month 1, 7"),
        ("0 6 * * 5L", "At 06:00 on the last Friday of the month"),
        ("*/10 9-17 * * 6,0", "Every 10 minutes, in the hours 9 to 17, on Saturday, Sunday"),
        ("0 6 1-31 * 1", "At 06:00 every day"),
        (
            "5,35 * */10 * 2#1",
            "At minute 5, 35 of every hour, on day 1, 11, 21, 31 of the month, "
            "if it is Tuesday no. 1 of the month",
        ),
    ],
)
def test_outside_english_a_schedule_is_told_in_messages_that_can_be_translated(schedule, words):
    with use_language("eo"):  # It has no catalogue, so the messages show as they are.
        assert in_words(schedule) == words
