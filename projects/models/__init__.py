"""The tables of projects and people, the audit log, files and heartbeats."""

# Every name here is for export.
# mypy: implicit-reexport
# ruff: noqa: F401

from projects.models.audit import AuditEntry
from projects.models.files import FilePart
from projects.models.heartbeats import Heartbeat
from projects.models.password_emails import PasswordEmail
from projects.models.people import PHONE, GroupRole, Membership, Project, Role, Token, User
from projects.models.second_factors import SecondFactor
