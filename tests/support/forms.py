"""Sending a page's form as a browser would, with what it shows and a few changes."""

from html.parser import HTMLParser


class _Values(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.values, self._select, self._textarea = {}, None, None
        self.feed(html)

    def handle_starttag(self, tag, pairs):
        attributes = dict(pairs)
        name = attributes.get("name")
        if "disabled" in attributes:
            return
        if tag == "input" and name:
            is_box = attributes.get("type") in ("checkbox", "radio")
            if not is_box or "checked" in attributes:
                self.values.setdefault(name, []).append(attributes.get("value", "on" * is_box))
        elif tag in ("select", "textarea"):
            self.values.setdefault(name, []).append(None if tag == "select" else "")
            setattr(self, f"_{tag}", self.values[name])
        elif (
            tag == "option"
            and self._select
            and (self._select[-1] is None or "selected" in attributes)
        ):
            self._select[-1] = attributes["value"]

    def handle_data(self, text):
        if self._textarea:
            self._textarea[-1] += text.removeprefix("\n").replace("\n", "\r\n")

    def handle_endtag(self, tag):
        if tag in ("select", "textarea"):
            self._select = self._textarea = None


def shown(response):
    """The values that the page's fields hold, a list for each name."""
    values = _Values(response.text).values
    return {name: [each or "" for each in found] for name, found in values.items()}


def submit(client, url, /, **changes):
    page = client.get(url)
    assert page.status_code == 200, page.status_code
    return client.post(url, shown(page) | changes)


def errors(response):
    assert response.status_code == 200, "the form was accepted"
    return " ".join(text for found in response.context["form"].errors.values() for text in found)
