"""Imported only by the process that children are forked from. Nothing here may start a thread."""

import gc
import signal
from contextlib import suppress
from importlib import import_module
from pkgutil import resolve_name

from checks.engines import ENGINES

# Children would be taken for dead with it. It exits when its parent does.
signal.signal(signal.SIGTERM, signal.SIG_IGN)

for module in ("loky.process_executor", "checks.isolation.child", "checks.run.runner"):
    import_module(module)
resolve_name("checks.templates:template_classes")()
for path in ENGINES.values():
    with suppress(ImportError):  # Its driver is not installed.
        if resolve_name(path).is_preloaded:
            import_module(f"{path.partition(':')[0]}.catalogue")
# A child's collections would write to every object, and so copy the pages that it shares.
gc.freeze()
