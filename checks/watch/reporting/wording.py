"""An alarm as a sentence with its value and what was expected."""

from checks.base.errors import quoted
from checks.base.language import _, first_few, gettext_noop
from checks.base.numbers import show
from checks.watch.judging.alarms import Alarm
from checks.watch.judging.causes import Cause
from checks.watch.reading import values
from checks.watch.reading.totals import Totals
from checks.watch.reading.values import Precision, Watched
from checks.watch.reporting.offenders import new_values, top_value
from checks.watch.series.series import median

_SHARES = {
    "repeats": gettext_noop("The key {value} is a repeat in {share}."),
    "repeated values": gettext_noop("{column} repeats another row's value in {share}."),
    "nulls": gettext_noop("{column} is NULL in {share}."),
    "lone nulls": gettext_noop("{column} is NULL in {share}, and {value} is not."),
    "default": gettext_noop("{column} has a placeholder, such as N/A or 9999, in {share}."),
    "zero": gettext_noop("{column} is 0 in {share}."),
    "negative": gettext_noop("{column} is negative in {share}."),
    "garbled": gettext_noop("{column} has garbled characters in {share}."),
    "padded": gettext_noop("{column} begins or ends with a space in {share}."),
    "lower": gettext_noop("{column} has lower-case letters in {share}."),
    "upper": gettext_noop("{column} has capital letters in {share}."),
    "digits": gettext_noop("{column} has digits in {share}."),
    "punctuation": gettext_noop("{column} has punctuation in {share}."),
    "new length": gettext_noop("{column} has a length that it never had before in {share}."),
    "longer": gettext_noop("{column} is longer than {value} characters in {share}."),
    "coarse": gettext_noop("{column} is a multiple of {value} in {share}."),
    "above": gettext_noop("{column} is above {value} in {share}."),
    "outside": gettext_noop("{column} is beyond all its earlier values in {share}."),
    "new values": gettext_noop("{column} has new values in {share}: {value}."),
    "top": gettext_noop("{column} is {value} in {share}."),
    "share": gettext_noop("{column} is {value} in {share}."),
    "before hour": gettext_noop("{column} is before {value} in {share}."),
    "key": gettext_noop("{column} has the key {value} in {share}."),
    "new key": gettext_noop("{column} has new keys in {share}: {value}."),
    "new type": gettext_noop("{column} has keys of a new type in {share}: {value}."),
}
_LAGS = {
    "default": gettext_noop("{column} is over 20 years from {time} in {share}."),
    "zero": gettext_noop("{column} equals {time} in {share}."),
    "negative": gettext_noop("{column} is before {time} in {share}."),
    "above": gettext_noop("{column} is over {value} minutes after {time} in {share}."),
    "outside": gettext_noop("{column} is further from {time} than ever before in {share}."),
    "top": gettext_noop("{column} is the same distance from {time} in {share}."),
    "size": gettext_noop("{column} is typically {figure} minutes from {time}."),
}
_FIGURES = {
    "rows": gettext_noop("There are {figure} rows."),
    "size": gettext_noop("{column} is typically {figure}."),
    "rank": gettext_noop("A typical {column} is higher than {figure} of the earlier days' values."),
    "first minute": gettext_noop("The day's first row is at {figure}."),
    "last minute": gettext_noop("The day's last row is at {figure}."),
}
_SAME = {"coarse values": "coarse", "lookalikes": "new values", "size of values": "size"}
_STEPS = {
    Precision.HUNDREDS: "100",
    Precision.TENS: "10",
    Precision.WHOLE: "1",
    Precision.CENTS: "0.01",
    Precision.FOUR_DECIMALS: "0.0001",
}


def message(cause: Cause, totals: Totals, column: Watched | None, key: str) -> str:
    """The totals end with the judged day. `key` names the table's key."""
    alarm = cause.alarm
    measure = alarm.subject.measure.removeprefix("segment ")
    measure = _SAME.get(measure, measure)
    if measure == "stuck":
        sentence = _("{column} has one value in all {rows:,} rows. Expected it to vary.")
        sentences = [sentence.format(column=alarm.subject.column, rows=_whole(alarm))]
    else:
        wordings = _SHARES | _FIGURES | (_LAGS if column and column.since else {})
        found = _(wordings[measure]).format(
            column=alarm.subject.column,
            value=key if measure == "repeats" else _value(alarm, measure, totals),
            share=_share(alarm) if measure in _SHARES else "",
            figure=_figure(measure, alarm.shown),
            time=column and column.since,
        )
        sentences = [found, _expected(alarm, measure)]
    if cause.segment and measure != "share":
        by, value = cause.segment[0], quoted(cause.segment[1])
        if alarm.subject.segment:
            sentences[0] = _("Where {by} is {value}: {finding}").format(
                by=by, value=value, finding=sentences[0]
            )
        else:
            sentences.append(_("The change is where {by} is {value}.").format(by=by, value=value))
    if cause.others:
        sentences.append(_("It also shows in {columns}.").format(columns=first_few(cause.others)))
    return " ".join(sentences)


def percent(share: float) -> str:
    return f"{show(100 * share, decimals=1) if share >= 0.01 else f'{100 * share:.2g}'}%"


def _whole(alarm: Alarm) -> int:
    whole = alarm.series.whole
    return 0 if whole is None else round(whole[len(alarm.misses) - 1])


def _share(alarm: Alarm) -> str:
    sentence = _("{part:,} of {whole:,} rows ({percent})")
    if alarm.measure.signal not in ("nulls", "repeats"):  # NULLs are not counted.
        sentence = _("{part:,} of {whole:,} values ({percent})")
    if alarm.series.counts_values:
        sentence = _("{part:,} of {whole:,} distinct values ({percent})")
    whole = _whole(alarm)
    return sentence.format(
        part=round(alarm.shown * whole), whole=whole, percent=percent(alarm.shown)
    )


def _value(alarm: Alarm, measure: str, totals: Totals) -> str:
    column, value = str(alarm.subject.column), str(alarm.subject.value)
    if measure in ("new values", "new key", "new type"):
        figure = "types" if measure == "new type" else "values"
        return first_few(list(map(quoted, new_values(totals, column, figure))))
    if measure == "top":
        top = top_value(totals, column)
        return _("the same") if top is None else quoted(top)
    if measure == "coarse":
        return _STEPS[Precision(int(value))]
    if measure == "above":
        return _figure("size", values.highest_of(int(value)))
    if measure == "before hour":
        return f"{value:0>2}:00"
    return quoted(value) if measure in ("share", "key") else value


def _figure(measure: str, figure: float) -> str:
    if measure.endswith("minute"):
        return "{:02}:{:02}".format(*divmod(min(max(round(figure), 0), 1439), 60))
    if measure == "rows":
        return show(round(figure))
    return show(float(f"{figure:.4g}"), decimals=4) if measure == "size" else percent(figure)


def _expected(alarm: Alarm, measure: str) -> str:
    if measure in _SHARES and alarm.was_mostly(0):
        return _("Expected none.")
    if measure in _SHARES and alarm.was_mostly(1):
        return _("Expected all.")
    # The forecast may have followed a break that has lasted a few days.
    earlier = alarm.series.shown[: len(alarm.misses) - 1]
    expected = alarm.band()[1][-1] if alarm.score > 1 else median(earlier)
    return _("Expected about {figure}.").format(figure=_figure(measure, float(expected)))
