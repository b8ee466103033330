"""Usage: check.py DIST. Installs the packages as a new user would, and drives a page through each.

The user is not root, and has an empty home folder and no Rust on the PATH. Nothing is fetched.
"""

import json
import os
import pwd
import re
import shutil
import subprocess
import sys
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

HERE = Path(__file__).resolve().parent
PAGE = b"<title>Shop</title><button onclick=\"fetch('/order').then(() => document.title = 'Ordered')\">Order</button>"
IN_PYTHON = """
import asyncio, sys
from tabyard import browser
async def main():
    await browser.goto_url(sys.argv[1])
    await browser.click_index((await browser.dom())["elements"][0]["index"])
    await browser.close_session()
asyncio.run(main())
"""
orders = []


class Shop(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path == "/order":
            orders.append(self.path)
        self.send_response(200)
        self.send_header("content-type", "text/html")
        self.end_headers()
        self.wfile.write(PAGE)

    def log_message(self, *_):
        pass


class User:
    def __init__(self, home):
        self.home, self.options = home, {}
        folders = [Path(shutil.which("node")).resolve().parent, "/usr/bin", "/bin"]
        path = os.pathsep.join(map(str, folders))
        assert shutil.which("cargo", path=path) is None
        self.environment = {"HOME": str(home), "PATH": path, "TABYARD_CHROMIUM_ARGS": "--disable-background-networking"}
        # Neither may ask its registry for a newer version of itself.
        self.environment |= {"npm_config_update_notifier": "false", "PIP_DISABLE_PIP_VERSION_CHECK": "1"}
        (home / "project").mkdir()
        if os.geteuid() == 0:
            nobody = pwd.getpwnam("nobody")
            self.options = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            for folder in (home, home / "project"):
                os.chown(folder, nobody.pw_uid, nobody.pw_gid)

    def start(self, *command, **options):
        command, folder = list(map(str, command)), self.home / "project"
        options |= {"cwd": folder, "env": self.environment, "stdout": subprocess.PIPE, "text": True}
        return subprocess.Popen(command, **options, **self.options)

    def run(self, *command):
        process = self.start(*command, stdin=subprocess.DEVNULL)
        printed, _ = process.communicate(timeout=120)
        assert process.returncode == 0, (command, printed)
        return printed


def over_mcp(user, tabyard, url):
    server = user.start(*tabyard, "mcp", stdin=subprocess.PIPE)

    def send(**message):
        print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)

    def ask(method, **params):
        send(id=1, method=method, params=params)
        return next(reply for reply in map(json.loads, server.stdout) if "id" in reply)["result"]

    ask("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo={"name": "check", "version": "1"})
    send(method="notifications/initialized")
    ask("tools/call", name="browser_navigate", arguments={"url": url})
    ask("tools/call", name="browser_click", arguments={"selector": "button"})
    server.stdin.close()
    assert server.wait(timeout=30) == 0


def from_the_shell(user, tabyard, url):
    ref = re.search(r'button "Order" \[ref=(e\d+)', user.run(*tabyard, "open", url))[1]
    user.run(*tabyard, "click", f"@{ref}")


def from_python(user, _, url):
    user.run(user.home / "environment/bin/python", "-c", IN_PYTHON, url)


def from_typescript(user, _, url):
    project = user.home / "project"
    shutil.copy(HERE / "client.mts", project)
    tsc = HERE.parent / "js/node_modules/typescript/bin/tsc"
    subprocess.run(["node", tsc, "--strict", "--module", "nodenext", "client.mts"], cwd=project, check=True)
    assert user.run("node", "client.mjs", url).split() == ["Ordered", "INVALID_ARGUMENT"]


def install_wheel(user, dist):
    environment = user.home / "environment"
    user.run("python3", "-m", "venv", environment)
    user.run(environment / "bin/pip", "install", "--no-index", *dist.glob("*.whl"))
    return [environment / "bin/tabyard"]


def install_tarballs(user, dist):
    user.run("npm", "install", "--offline", "--no-audit", *dist.glob("*.tgz"))
    return ["npx", "--offline", "tabyard"]


def unpack_archive(user, dist):
    user.run("tar", "-xf", *dist.glob("*.tar.gz"))
    return list(user.home.glob("project/tabyard-*/tabyard"))


def main(built):
    site = ThreadingHTTPServer(("127.0.0.1", 0), Shop)
    threading.Thread(target=site.serve_forever, daemon=True).start()
    subprocess.run(["sha256sum", "--check", "--quiet", "SHA256SUMS"], cwd=built, check=True)
    for install, ways in [
        (install_wheel, [over_mcp, from_the_shell, from_python]),
        (install_tarballs, [over_mcp, from_the_shell, from_typescript]),
        (unpack_archive, [from_the_shell]),
    ]:
        with tempfile.TemporaryDirectory() as home:
            user = User(Path(home))
            tabyard = install(user, shutil.copytree(built, user.home / "dist"))
            try:
                user.run(*tabyard, "doctor", "--launch")
                for way in ways:
                    way(user, tabyard, f"http://127.0.0.1:{site.server_port}/")
                    assert orders == ["/order"], (way.__name__, orders)
                    orders.clear()
                    print(f"{install.__name__}, {way.__name__}: ok")
            finally:
                user.run(*tabyard, "stop")


main(sys.argv[1])
