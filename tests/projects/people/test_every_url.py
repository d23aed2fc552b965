"""Every URL, as every role, as a stranger from another project, and as nobody."""

import pytest
from django.db import connection, transaction
from django.test import Client
from django.test.utils import CaptureQueriesContext

from projects.models import Project
from tests.support.console import Api, member, signed_in
from tests.support.urls import path_of, patterns

LEVELS = ["anyone", "user", "viewer", "data_viewer", "editor", "admin", "site_admin"]
# What it takes to read a URL, and to change anything through it.
NEEDS = {
    ("anyone", "anyone"): """health readiness setup login forgot-password set-password ack-link
        api:schema api:manual sign-in-code recover sso sso-callback""",
    ("user", "user"): """security second-factor-new second-factor-remove recovery-codes
        sso-connect home logout change-password contact language tokens token-revoke
        shared-list shared api:me api:tokens-list api:tokens-detail api:shared-list
        api:shared-results api:me-password""",
    ("user", "site_admin"): "api:projects-list",
    ("viewer", "viewer"): """comparison comparison-report api:comparisons-detail api:comparisons-csv
        api:comparisons-summary
        short-link overview objects object rules rule runs run backfill incidents incident
        silences channels channel tasks task instances templates
        watch watch-earlier watches watched-tables watched-table
        api:findings-list api:findings-detail
        object-lineage api:objectlineage-lineage api:incidentlineage-downstream
        api:scores-list object-scores object-runs api:objects-scores api:rules-changes""",
    ("viewer", "editor"): """comparisons api:comparisons-list
        api:watches-list api:watches-detail api:watchedtables-list api:watchedtables-detail
        instance api:objects-list api:objects-detail api:partitions-list
        api:partitions-detail api:rules-list api:rules-detail api:runs-list api:runs-detail
        api:results-list api:results-detail api:backfills-list api:backfills-detail api:tasks-list
        api:tasks-detail api:instances-list api:instances-detail api:uploads-list
        api:silences-list api:silences-detail api:incidents-list api:incidents-detail
        api:incidents-failures api:incidents-timeline api:deliveries-list api:deliveries-detail
        api:templates-list api:templates-detail""",
    ("viewer", "admin"): """members api:projects-detail api:members-list api:members-detail
        api:grouproles-list api:grouproles-detail api:channels-list api:channels-detail""",
    ("viewer", "site_admin"): "api:projectsources-list",
    ("data_viewer", "data_viewer"): """differences differences-csv file api:files-list
        api:files-detail api:files-content api:files-rows api:files-csv
        finding-rows api:findings-rows
        profile-report result-lookup lookup lookup-csv
        api:lookups-list api:lookups-detail api:lookups-csv api:profiles-csv api:profiles-markdown
        api:profiles-rule-file rules-export object-export api:export-list""",
    ("data_viewer", "editor"): """profile api:profiles-list api:profiles-detail data-exports
        api:dataexports-list api:dataexports-detail""",
    ("editor", "editor"): """mapping data-export-cancel data-export-delete comparison-cancel
        api:comparisons-cancel api:comparisons-suggest api:mappings-preview api:mappings-upload
        api:dataexports-cancel profile-cancel api:profiles-cancel api:backtests-cancel
        watch-new watch-schemas watch-preview watch-edit watch-run watch-delete finding-answer
        watched-table-correct watched-table-again watched-table-delete findings-normal
        api:watches-run api:findings-normal api:findings-ignore api:findings-reopen
        api:findings-rule
        object-new object-browse object-new-query object-edit object-inspect
        object-delete object-run object-bulk uploads upload-delete partition-new partition-edit
        partition-delete rule-new rule-edit rule-delete rule-run rule-bulk backtest result-normal
        result-accept-columns task-new task-edit task-delete backfill-cancel run-cancel silence-new
        silence-end incidents-ack incidents-assign incident-end-ack incident-comment
        incident-dismiss failure-dismiss api:projectsources-tables api:objects-add-tables
        api:objects-inspect api:uploads-detail api:rules-check-sql api:bulk-list api:apply-list
        api:runs-cancel api:results-accept-columns api:results-normal api:backtests-list
        api:backtests-detail api:backfills-cancel api:silences-end api:tasks-gate
        api:instances-waive
        api:incidents-ack api:incidents-assign api:incidents-comments api:incidents-dismiss
        object-read-views
        incident-check api:incidents-check object-repair api:repairs-list
        api:incidents-end-ack suggestions object-suggest rules-import template-new template-apply
        object-sheets api:objects-sheets
        template-edit template-delete run-retry-export api:templates-apply api:runs-retry-export
        api:profiles-add-rules api:rules-preview-schedule""",
    ("admin", "admin"): """project-settings audit member-role member-remove channel-new channel-edit
        group-new group-role group-remove service-accounts service-account service-account-role
        service-account-delete service-token-revoke api:serviceaccounts-list
        api:serviceaccounts-detail api:servicetokens-list api:servicetokens-detail
        channel-test channel-verify channel-delete delivery-again shares share-end
        api:projectaudit-list api:channels-test api:channels-verify api:deliveries-send-again
        api:shares-list api:shares-detail""",
    ("site_admin", "site_admin"): """site-audit project-new users user-edit user-password-link
        user-remove-second-factor user-disconnect api:users-remove-second-factor
        api:users-disconnect
        sources source source-new source-new-test source-edit source-test source-delete grant-new
        grant-edit grant-revoke api:users-list api:users-detail api:users-password-link
        api:siteaudit-list api:sources-list api:sources-detail api:sources-test api:grants-list
        api:grants-detail api:sources-test-url""",
}
KNOWN = {name: levels for levels, names in NEEDS.items() for name in names.split()}
# The first has a test of its own, and the second stands for all paths that the API lacks.
URLS = [each for each in patterns() if each[0] not in ("metrics", "api:not-found")]
# Their id is that of something of the site admin's own, or they are links that need a real key.
OWN = {"token-revoke", "shared", "api:tokens-detail", "api:shared-results"}
LINKS = {"setup", "ack-link", "recover"}


def requests():
    """Each URL's name, method and arguments, and the level that it takes."""
    for name, arguments, view in URLS:
        for method in set(getattr(view, "actions", ["get", "post"])) - {"put", "head"}:
            yield name, method, arguments, KNOWN[name][method != "get"]


def visitor(user):
    """Gives the status of a request, and undoes all that it did."""
    clients = (signed_in(user), Api(user).client) if user else (Client(), Client())
    session = clients[0].cookies.get("weir_session")

    def visit(name, method, arguments, **values):
        client = clients[name.startswith("api:")]
        has_json = name.startswith("api:") and method != "get"
        body = {"data": {}, "content_type": "application/json"} if has_json else {}
        with transaction.atomic():
            response = getattr(client, method)(path_of(name, arguments, **values), **body)
            transaction.set_rollback(True)
        if session:
            clients[0].cookies["weir_session"] = session.value
        is_sent_to_sign_in = response.get("Location", "").startswith("/sign-in/?next=")
        return 401 if is_sent_to_sign_in else response.status_code

    return visit


def test_every_url_is_known():
    assert {name for name, _, _ in URLS} ^ set(KNOWN) == set()


@pytest.mark.parametrize("level", LEVELS[2:])
def test_each_role_can_do_its_part_and_no_more(add_one_of_everything, project, site_admin, level):
    add_one_of_everything()
    visit = visitor(site_admin if level == "site_admin" else member(project, level))
    wrong = []
    for name, method, arguments, needed in requests():
        status = visit(name, method, arguments)
        if name in LINKS or (name in OWN and level != "site_admin"):
            is_right = status in (404, 410)
        elif LEVELS.index(level) < LEVELS.index(needed):
            is_right = status in (403, 405)
        else:
            is_right = status not in (401, 403, 404, 500)
        wrong += [] if is_right else [(name, method, status)]
    assert not wrong, wrong


def test_a_stranger_finds_nothing_even_through_a_project_of_their_own(add_one_of_everything):
    add_one_of_everything()
    visit = visitor(member(Project.objects.create(name="other"), "admin", "stranger"))
    wrong = []
    for name, method, arguments, needed in requests():
        names_a_row = set(arguments) - {"project", "kind"}
        for where in ["shop", "other"][: 2 if names_a_row else 1] if "project" in arguments else []:
            if (status := visit(name, method, arguments, project=where)) not in (404, 405):
                wrong.append((name, method, where, status))
        if needed == "site_admin" and visit(name, method, arguments) not in (403, 404, 405):
            wrong.append((name, method))
    assert not wrong, wrong


def test_nobody_gets_in_without_signing_in(add_one_of_everything):
    add_one_of_everything()
    visit = visitor(None)

    let_in = {name for name, *request, _ in requests() if visit(name, *request) != 401}

    assert let_in - {"logout"} == set(NEEDS["anyone", "anyone"].split())


def test_more_rows_take_no_more_queries(add_one_of_everything, site_admin):
    visit = visitor(site_admin)

    def queries():
        counts = {}
        for name, method, arguments, _ in requests():
            if method == "get":
                with CaptureQueriesContext(connection) as made:
                    visit(name, method, arguments)
                counts[name] = len(made)
                connection.queries_log.clear()
        return counts

    add_one_of_everything()
    add_one_of_everything("2")
    few = queries()
    for suffix in "345":
        add_one_of_everything(suffix)

    assert {
        name: (few[name], count) for name, count in queries().items() if count > few[name]
    } == {}
