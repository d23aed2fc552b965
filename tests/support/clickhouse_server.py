"""ClickHouse's HTTP interface, as far as its client uses it, in front of the embedded engine.

Run it with a port and a folder. The SQL, settings, formats and errors are the real engine's.
Logins, and finding the query that KILL names, are imitated.
"""

import re
import sys
from base64 import b64decode
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from tempfile import NamedTemporaryFile
from urllib.parse import parse_qsl, urlsplit

import chdb

PASSWORD = "test-secret"
# Each account's own settings.
PROFILES = {
    "weir": {},
    "reader": {"readonly": "1"},
    "tuner": {"readonly": "2"},
    "hasty": {"max_result_rows": "5000", "result_overflow_mode": "break", "readonly": "1"},
    "rough": {"count_distinct_implementation": "uniq", "limit": "2000"},
}
_FOR_HTTP = {"client_protocol_version", "query_id", "wait_end_of_query"}

# By query id, each running statement and its connection.
_running = {}


def _text(value):
    return "'" + re.sub(r"['\\]", r"\\\g<0>", value) + "'"


def _run(user, options, request):
    query_id = options.get("query_id")
    with closing(chdb.connect(sys.argv[2])) as connection:
        if database := options.pop("database", None):
            connection.query(f"USE `{database}`")
        for settings in (PROFILES[user], {k: options[k] for k in options.keys() - _FOR_HTTP}):
            if settings:
                connection.query("SET " + ", ".join(f"{k}={_text(v)}" for k, v in settings.items()))
        if head := re.match(rb"(INSERT INTO [^\n]*) (FORMAT \w+)\n", request):
            with NamedTemporaryFile(buffering=0) as rows:
                rows.write(request[head.end() :])
                connection.query(f"{head[1].decode()} FROM INFILE '{rows.name}' {head[2].decode()}")
            return b""
        sql, layout = re.fullmatch(r"(?s)(.*?)(?:\sFORMAT (\w+))?", request.decode()).groups()
        _running[query_id] = sql, connection
        try:
            return connection.query(sql, layout or "TabSeparated").bytes()
        finally:
            _running.pop(query_id, None)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        """The statements that are running."""
        self._send(200, "\n".join(sql for sql, _connection in list(_running.values())).encode())

    def do_POST(self):
        options = dict(parse_qsl(urlsplit(self.path).query))
        request = self._body()
        if "query" in options:
            request = options.pop("query").encode() + b"\n" + request
        login = b64decode(self.headers.get("Authorization", "").removeprefix("Basic ")).decode()
        user, _colon, password = login.partition(":")
        if user not in PROFILES or password != PASSWORD:
            refusal = f"Code: 516. DB::Exception: {user}: Authentication failed. "
            return self._send(403, f"{refusal}(AUTHENTICATION_FAILED)".encode())
        if killed := re.match(rb"KILL QUERY WHERE query_id = '(.*)'", request):
            if found := _running.get(killed[1].decode()):
                found[1].interrupt()
            return self._send(200, b"")
        try:
            return self._send(200, _run(user, options, request))
        except Exception as error:
            return self._send(500, str(error).encode())

    def _body(self):
        if length := self.headers["Content-Length"]:
            return self.rfile.read(int(length))
        body = b""
        while chunk := self.rfile.read(int(self.rfile.readline(), 16) + 2)[:-2]:
            body += chunk
        return body

    def _send(self, status, body):
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        if status != 200 and (code := re.search(rb"Code: (\d+)", body)):
            self.send_header("X-ClickHouse-Exception-Code", code[1].decode())
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


if __name__ == "__main__":
    with closing(chdb.connect(sys.argv[2])):  # The engine stops with its last connection.
        ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), _Handler).serve_forever()
