"""The container's health check: fails unless the API in this container is ready."""

import os
import sys
from http.client import HTTPConnection

connection = HTTPConnection("127.0.0.1", int(os.environ.get("FACELEARN_PORT") or 8000), timeout=8)
connection.request("GET", "/readyz")
reply = connection.getresponse()
print(reply.read().decode())
sys.exit(reply.status != 200)
