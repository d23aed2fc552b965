from django.urls import path

from monitor.repairs import api, views
from projects.api.base import routes

project_pages = [path("objects/<int:pk>/repair/", views.repair, name="object-repair")]
project_api = routes(repairs=api.Repairs)
