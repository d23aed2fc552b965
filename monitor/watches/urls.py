from django.urls import path

from monitor.watches import api, views
from projects.api.base import routes

project_pages = [
    path("watch/", views.current, name="watch"),
    path("watch/earlier/", views.earlier, name="watch-earlier"),
    path("watch/settings/", views.watch_list, name="watches"),
    path("watch/new/", views.edit, name="watch-new"),
    path("watch/new/schemas/", views.schemas, name="watch-schemas"),
    path("watch/new/preview/", views.preview, name="watch-preview"),
    path("watch/<int:pk>/edit/", views.edit, name="watch-edit"),
    path("watch/<int:pk>/run/", views.run, name="watch-run"),
    path("watch/<int:pk>/delete/", views.delete, name="watch-delete"),
    path("watch/tables/", views.table_list, name="watched-tables"),
    path("watch/tables/<int:pk>/", views.table_page, name="watched-table"),
    path("watch/tables/<int:pk>/correct/", views.correct, name="watched-table-correct"),
    path("watch/tables/<int:pk>/again/", views.watch_again, name="watched-table-again"),
    path("watch/tables/<int:pk>/delete/", views.delete_table, name="watched-table-delete"),
    path("watch/findings/normal/", views.mark_all, name="findings-normal"),
    path("watch/findings/<int:pk>/", views.answer, name="finding-answer"),
    path("watch/findings/<int:pk>/rows/", views.rows, name="finding-rows"),
]
project_api = routes(watches=api.Watches, watched_tables=api.WatchedTables, findings=api.Findings)
