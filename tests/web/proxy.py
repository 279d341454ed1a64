"""A stock nginx on loopback, which serves the service over TLS under a sub-path."""

import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

CONFIG = """
pid nginx.pid;
events {{}}
http {{
  access_log off;
  client_max_body_size 16m;
  server {{
    listen 127.0.0.1:{port} ssl;
    ssl_certificate cert.pem;
    ssl_certificate_key key.pem;
    location /tools/tilewright/ {{ proxy_pass {upstream}/; }}
  }}
}}
"""
CERTIFICATE = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=t"


@contextmanager
def behind_nginx(upstream):
    with tempfile.TemporaryDirectory() as folder:
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        subprocess.run(CERTIFICATE.split(), cwd=folder, check=True, capture_output=True)
        Path(folder, "nginx.conf").write_text(CONFIG.format(port=port, upstream=upstream))
        nginx = ["nginx", "-p", folder, "-c", "nginx.conf", "-e", "error.log"]
        subprocess.run(nginx, check=True)
        try:
            yield f"https://127.0.0.1:{port}/tools/tilewright"
        finally:
            subprocess.run([*nginx, "-s", "stop"], check=True)
