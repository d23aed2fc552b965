import shlex

from django.contrib import messages
from django.db.models import Count, OuterRef, Q, QuerySet, Subquery
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.utils.translation import gettext as _

from checks.base.language import first_few
from monitor.gates import gates, pipelines
from monitor.gates.forms import TaskForm, WaiverForm
from monitor.models import Task, TaskInstance
from monitor.overview.listing import still_blocked
from projects.models import Role
from projects.people.access import ProjectRequest, project_view
from projects.people.accounts import public_url
from projects.templatetags.ui import status_label
from projects.web.forms import errors_onto, posted
from projects.web.pages import confirm, form_page, page_of
from projects.web.stale_forms import is_current


def _instances(request: ProjectRequest) -> QuerySet[TaskInstance]:
    return TaskInstance.objects.filter(task__project=request.project).listed()


@project_view()
def task_list(request: ProjectRequest) -> HttpResponse:
    search = request.GET.get("q", "").strip()
    newest = TaskInstance.objects.filter(task=OuterRef("pk")).values("pk")[:1]
    rows = request.project.tasks.filter(name__icontains=search).annotate(
        rule_count=Count("rules", filter=Q(rules__suspended=False)), newest=Subquery(newest)
    )
    page = page_of(request, rows.order_by("name"))
    latest = _instances(request).in_bulk([task.newest for task in page if task.newest])
    tasks = [(task, latest.get(task.newest)) for task in page]
    return render(request, "monitor/tasks.html", {"page": page, "tasks": tasks, "search": search})


@project_view()
def task_page(request: ProjectRequest, pk: int) -> HttpResponse:
    task = get_object_or_404(request.project.tasks, pk=pk)
    command = shlex.join(["weir", "gate", task.name, "--project", request.project.name])
    suspended = task.rules.filter(suspended=True, definition__strength="strong")
    context = {
        "task": task,
        "suspended": first_few(list(suspended.values_list("name", flat=True))),
        "rules": page_of(request, task.rules.select_related("object"), key="rules"),
        "has_active_rule": task.rules.filter(suspended=False).exists(),
        "page": page_of(request, _instances(request).filter(task=task)),
        "command": f"export WEIR_URL={public_url('')}\nexport WEIR_TOKEN=...\n{command}",
    }
    return render(request, "monitor/task.html", context)


@project_view(Role.EDITOR)
def edit(request: ProjectRequest, pk: int | None = None) -> HttpResponse:
    project = request.project
    task = Task(project=project) if pk is None else get_object_or_404(project.tasks, pk=pk)
    form = TaskForm(posted(request), task)
    if is_current(request, f"task:{pk}") and form.is_valid():
        with errors_onto(form):
            pipelines.save_task(task, form.spec(), timezone.now())
            messages.success(request, _("The task is saved."))
            return redirect(task)
    back = task.get_absolute_url() if pk else project.url_of("tasks")
    title = _("Edit {name}").format(name=task) if pk else _("New task")
    return form_page(request, form, title, back=back)


@project_view(Role.EDITOR)
def delete(request: ProjectRequest, pk: int) -> HttpResponse:
    task = get_object_or_404(request.project.tasks, pk=pk)
    return confirm(
        request,
        lambda: pipelines.delete_task(task),
        title=_("Delete {name}").format(name=task),
        consequence=_("Its instances and waivers will be lost, and calls to its gate will fail."),
        done=_("The task is deleted."),
        back=task.get_absolute_url(),
        then=request.project.url_of("tasks"),
    )


@project_view()
def instance_list(request: ProjectRequest) -> HttpResponse:
    status, rows = request.GET.get("status", ""), _instances(request)
    narrowed = {
        "": rows,
        "still_blocked": still_blocked(rows, timezone.now()),
        "waived": rows.exclude(waived_at=None),
    }
    context = {
        "page": page_of(request, narrowed.get(status, rows.filter(status=status))),
        "status": status,
        "statuses": [
            *TaskInstance.Status.choices,
            ("still_blocked", _("Not passed since")),
            ("waived", status_label("waived")),
        ],
    }
    return render(request, "monitor/instances.html", context)


@project_view(to_post=Role.EDITOR)
def instance_page(request: ProjectRequest, pk: int) -> HttpResponse:
    instance = get_object_or_404(_instances(request), pk=pk)
    form = WaiverForm(posted(request))
    if form.is_valid():
        with errors_onto(form):
            gates.waive(instance, form.cleaned_data["reason"], request.user, timezone.now())
            messages.success(request, _("The block is waived. Run the pipeline's step again."))
            return redirect(instance)
    states = sorted(instance.rule_states, key=lambda s: (not s.blocks, s.status == "pass"))
    runs = instance.runs.select_related("object").defer("statements", "object__columns")
    context = {
        "instance": instance,
        "rule_states": page_of(request, states, key="rules"),
        "runs": page_of(request, runs.order_by("pk"), key="runs"),
        "form": form,
    }
    return render(request, "monitor/instance.html", context)
