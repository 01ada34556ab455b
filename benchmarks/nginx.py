"""Run nginx on loopback, with the configuration that docs/lecture-hall.md gives."""

import os
import re
import shutil
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

GUIDE = Path(__file__).parents[1] / "docs/lecture-hall.md"
NGINX = shutil.which("nginx", path=os.pathsep.join([*os.get_exec_path(), "/usr/sbin"]))

# Stands in for /etc/nginx/nginx.conf. Every file stays in one folder, so that anyone may run it.
MAIN_CONFIGURATION = """
daemon off;
pid nginx.pid;
worker_rlimit_nofile 16384;
events { worker_connections 8192; }
http {
    access_log off;
    client_body_temp_path body;
    proxy_temp_path proxy;
    fastcgi_temp_path fastcgi;
    uwsgi_temp_path uwsgi;
    scgi_temp_path scgi;
    include site.conf;
}
"""


def site_configuration(port: int, replica_ports: Sequence[int]) -> str:
    """Return the guide's configuration, with only its addresses changed."""
    site = GUIDE.read_text("utf-8").partition("```nginx\n")[2].partition("```")[0]
    examples = re.findall(r" *server 127\.0\.0\.1:.*\n", site)
    replicas = [re.sub(r":\d+", f":{each}", examples[-1]) for each in replica_ports]
    site = site.replace("".join(examples), "".join(replicas))
    site, count = re.subn(r"listen 80;", f"listen 127.0.0.1:{port};", site)
    if count != 1:
        raise ValueError(f"{GUIDE} must have one 'listen 80;', to be moved to loopback.")
    return site


@contextmanager
def nginx(replica_ports: Sequence[int]) -> Iterator[int]:
    """Run nginx in front of these replicas until the block ends, and give its port."""
    if not NGINX:
        raise RuntimeError("nginx is not installed. On Debian: apt-get install nginx-light")
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "nginx.conf").write_text(MAIN_CONFIGURATION)
        Path(folder, "site.conf").write_text(site_configuration(port, replica_ports))
        process = subprocess.Popen([NGINX, "-p", folder, "-c", "nginx.conf", "-e", "stderr"])
        try:
            while process.poll() is None:
                with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.05)
            else:
                raise RuntimeError("nginx did not start. Its own message is above.")
            yield port
        finally:
            process.terminate()
            process.wait()
