"""moto for S3 and Glue, or gcp-storage-emulator for Google Cloud Storage."""

import sys
import threading

port, service = int(sys.argv[1]), sys.argv[2]
if service == "aws":
    from moto.server import ThreadedMotoServer

    ThreadedMotoServer("127.0.0.1", port, verbose=False).start()
else:
    from gcp_storage_emulator.server import create_server

    create_server("127.0.0.1", port, in_memory=True, default_bucket="lake").start()
threading.Event().wait()
