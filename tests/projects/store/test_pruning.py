from django.db.models.signals import post_init

from monitor.models import Lookup, Result, Rule, Run
from projects.store import pruning


def test_pruning_keeps_what_a_baseline_needs(api, add_rule, clock, settings):
    settings.WEIR_HISTORY_DAYS = 1
    rule = add_rule("count", template="row_count", partition=None, alarm="change_7d > 10%")
    for days in (40, 7, 0):
        api.run(rule, trial=True)
        api.run(rule)
        clock.advance(days=days)
    clock.advance(days=2)

    pruning.prune(clock.now())

    assert [str(each.at.date()) for each in Result.objects.all()] == ["2026-03-12", "2026-03-19"]
    assert Run.objects.count() == 2


def test_rows_go_with_what_refers_to_them_and_are_not_loaded(api, add_rule):
    gone, kept = (api.run(add_rule(name), "2026-01-31") for name in ("gone", "kept"))
    for result in (gone, kept):
        api.post("lookups/", result=result["id"], kind="rows")
    first, loaded = Run.objects.earliest("pk").pk, []

    def note(instance, **sent):
        loaded.append(instance)

    post_init.connect(note)
    pruning.delete_gradually(Run.objects.filter(pk=first))
    post_init.disconnect(note)

    assert loaded == []
    assert list(Result.objects.values_list("pk", flat=True)) == [kept["id"]]
    assert list(Lookup.objects.values_list("result", flat=True)) == [kept["id"]]
    assert list(Rule.objects.values_list("latest", flat=True)) == [None, kept["id"]]
