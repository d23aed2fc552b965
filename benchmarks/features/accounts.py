"""Many people and service accounts, signing on with many groups, and second factors."""

import re
import time
from dataclasses import replace

import requests
from pyotp import TOTP

from benchmarks.features.feature import Feature, call, command, page
from benchmarks.features.user import User
from tests.support.clouds.stand_ins import stand_in
from tests.support.sign_on import Provider
from tests.support.sites import PASSWORD


def _add_accounts(user: User) -> None:
    """A tenth are service accounts, and as many groups have a role."""
    for n in range(user.size.users):
        if n % 10:
            user.api(
                "post", "members/", username=f"user{n}", email=f"{n}@example.com", role="viewer"
            )
        else:
            user.api("post", "service-accounts/", name=f"job{n}")
            user.api("post", "group-roles/", group=f"group{n}", role="editor")


def _connect_provider(user: User) -> None:
    provider = Provider(user.enter(stand_in("oidc")))
    provider.knows("new", groups=[f"group{n}" for n in range(0, user.size.users, 10)])
    user.restart(**provider.settings)


def _sign_on(user: User) -> None:
    browser = requests.Session()
    back = browser.post(browser.get(f"{user.site.url}/sso/").url, {"sub": "new"})
    if "/p/shop/" not in back.url:
        raise SystemExit(f"Signing on ended at {back.url}: {back.text[-2000:]}")


def _add_second_factor(user: User) -> None:
    path = "/security/second-factor/"
    key = re.findall(r"(?:[A-Z2-7]{4} ){7}[A-Z2-7]{4}", user.page(path).text)[0]
    app = TOTP(key.replace(" ", ""))
    user.post(path, password=PASSWORD, code=app.now())
    # Each code works once, and the next is taken early.
    (user.folder / "code").write_text(app.at(int(time.time()) + app.interval))


def _sign_in_with_code(user: User) -> None:
    user.post("/sign-out/")
    user.post("/sign-in/", username="first", password=PASSWORD)
    user.post("/sign-in/code/", code=(user.folder / "code").read_text())


FEATURES = [
    replace(command("List users", "users", "user list"), prepare=_add_accounts),
    call("List users", "users", "get /users/"),
    page("List users", "users", "/users/"),
    call("List members", "users", "get members/"),
    page("List members", "users", "members/"),
    page("List service accounts", "users", "members/service-accounts/"),
    call("Make a service's token", "users", "post service-accounts/job0/tokens/", name="load"),
    command("Disable a user", "users", "user disable user1"),
    page("The audit log", "users", "audit/"),
    Feature("Add a second factor", "users", "console", _add_second_factor),
    Feature("Sign in with its code", "users", "console", _sign_in_with_code),
    Feature("Sign on for the first time", "users", "console", _sign_on, _connect_provider),
    Feature("Sign on again", "users", "console", _sign_on),
]
