"""Every URL that Weir has."""

from django.urls import URLResolver, get_resolver, reverse

# What a URL's arguments are filled with. Any other is the id 1.
_ARGUMENTS = {
    "project": "shop",
    "kind": "email",
    "suffix": "csv",
    "key": "x",
    "code": "1",
    "token": "x",
    "token_id": 0,
    "uidb64": "x",
}


def patterns(resolver=None, prefix="", inherited=()):
    """Each URL's full name, with the names of its arguments and its view."""
    for each in (resolver or get_resolver()).url_patterns:
        arguments = (*inherited, *each.pattern.regex.groupindex)
        if isinstance(each, URLResolver):
            yield from patterns(
                each, f"{prefix}{each.namespace}:" if each.namespace else prefix, arguments
            )
        else:
            yield f"{prefix}{each.name}", arguments, each.callback


def path_of(url_name, arguments, **values):
    known = _ARGUMENTS | {"name": "default" if "sources" in url_name else "load"} | values
    return reverse(url_name, kwargs={name: known.get(name, 1) for name in arguments})
