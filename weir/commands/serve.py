"""`weir serve`: the console, its workers and its tick in one process."""

import gc
import os
import socket
from argparse import ArgumentParser, Namespace
from ipaddress import ip_address

from checks.base.errors import InputError
from weir.commands import migrate


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--host", default="127.0.0.1", help="default: %(default)s")
    add_port_argument(parser)


def add_port_argument(parser: ArgumentParser) -> None:
    parser.add_argument("--port", type=int, default=8000, help="default: %(default)s")


def run(arguments: Namespace) -> int:
    listener = listen(arguments.host, arguments.port)
    gc.disable()  # Starting makes little garbage. The worker turns it on once it is ready.
    migrate.prepare_store()
    return serve(listener)


def listen(host: str, port: int) -> socket.socket:
    """Take the port before anything else, so that a clash is found at once."""
    is_ipv6 = ":" in host
    try:
        family = socket.AF_INET6 if is_ipv6 else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=1024)
    except (OSError, OverflowError) as error:
        raise InputError(f"Weir cannot listen on {host} port {port}: {error}") from None
    address, port = listener.getsockname()[:2]
    if not os.environ.get("WEIR_PUBLIC_URL"):
        name = f"[{host}]" if is_ipv6 else host
        if ip_address(address).is_unspecified:
            name = socket.gethostname()
            os.environ.setdefault("WEIR_ALLOWED_HOSTS", "*")
        os.environ["WEIR_PUBLIC_URL"] = f"http://{name}:{port}"
    return listener


def serve(listener: socket.socket) -> int:
    from weir import server  # It needs Django to be set up.

    print(f"Weir is running at {os.environ['WEIR_PUBLIC_URL']}. Press Ctrl-C to stop.", flush=True)
    return server.serve(listener)
