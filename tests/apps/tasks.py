"""Ten tasks for a model that has read only `tabyard skill`, checked in each application's own state.

`tasks.py TABYARD SET FOLDER` starts the applications that `cargo xtask apps` has installed, and writes `brief.md` and a
`tabyard` that counts into the new FOLDER. Give the model the brief. On SIGINT or SIGTERM it prints the results and ends.
"""

import json
import os
import shlex
import signal
import socket
import sqlite3
import subprocess
import sys
import time
import urllib.request
from base64 import b64encode
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
TOOLS = HERE.parents[1] / "target/tools"
USER, PASSWORD = "tester", "only-for-this-test"
TITLES = ["Kettle leaks", "Timer is slow", "Lid rattles", "Add a green tea mode", "Manual lacks pictures"]

Task = tuple[str, Callable[[], bool]]


@dataclass
class Applications:
    folder: Path
    desk: str
    library: str
    gitea: str

    def state(self) -> Any:
        return fetch(f"{self.desk}/api/state")

    def orders(self, **wanted: object) -> list[Any]:
        return [each for each in self.state()["orders"] if all(str(each[key]) == str(wanted[key]) for key in wanted)]

    def rows(self, query: str) -> list[Any]:
        return sqlite3.connect(self.folder / "library.db").execute(query).fetchall()

    def customer(self, name: str) -> Any:
        return next(each for each in self.state()["customers"] if each["name"] == name)

    def books(self, columns: str, condition: str) -> list[Any]:
        tables = "library_book join library_publisher p on p.id = publisher_id"
        return self.rows(f"select {columns} from {tables} where {condition}")

    def repo(self, path: str, body: object = None) -> Any:
        return fetch(f"{self.gitea}/api/v1/repos/{USER}/{path}", body)


def fetch(url: str, body: object = None) -> Any:
    login = b64encode(f"{USER}:{PASSWORD}".encode()).decode()
    headers = {"Authorization": f"Basic {login}", "Content-Type": "application/json"}
    request = urllib.request.Request(url, json.dumps(body).encode() if body else None, headers)
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
        return json.load(response)


def first_set(apps: Applications) -> list[Task]:
    return [
        (
            "Order desk: create an express order of 20 Drill for Rowan Works. If that is refused, order as many as are in stock.",
            lambda: len(apps.orders(customer="Rowan Works", product="Drill", quantity=12, express=True)) == 1,
        ),
        (
            "Order desk: set order 1036 to Shipped, with the note `left at dock`.",
            lambda: bool(apps.orders(id=1036, status="Shipped", note="left at dock")),
        ),
        (
            "Order desk: delete every cancelled order of Birch Works and of Pine Works.",
            lambda: len(apps.orders(status="Cancelled")) == 4 and not apps.orders(id=1006) + apps.orders(id=1034),
        ),
        (
            "Order desk: switch the currency to NOK and the weekly report on, and set the reorder level to 12, or the next higher level that is accepted.",
            lambda: (
                apps.state()["settings"]
                == {"currency": "NOK", "reorderLevel": "15", "weeklyReport": True, "backorders": True}
            ),
        ),
        (
            "Library: add the publisher Granite Press in Bergen, and its book Salt Roads (Travel, 2011, acquired 2024-05-17, not in print).",
            lambda: (
                apps.books("city, genre, year, acquired, in_print", "title = 'Salt Roads'")
                == [("Bergen", "Travel", 2011, "2024-05-17", 0)]
            ),
        ),
        (
            "Library: mark all Poetry books of Copper Press as out of print.",
            lambda: (
                apps.books("distinct genre, name", "not in_print and year != 2011") == [("Poetry", "Copper Press")]
                and not apps.books("1", "in_print and genre = 'Poetry' and name = 'Copper Press'")
            ),
        ),
        (
            "Library: find the oldest book with Lantern in its title, and set its notes to `fragile`.",
            lambda: (
                apps.books("title", "notes = 'fragile'")
                == apps.books("title", "title like '%Lantern' order by year limit 1")
            ),
        ),
        (
            "Gitea: in tester/tea, open an issue `Spout drips` with the text `Since Monday.` and the label bug.",
            lambda: (
                [
                    (each["body"], each["labels"][0]["name"])
                    for each in apps.repo("tea/issues?labels=bug")
                    if each["title"] == "Spout drips"
                ]
                == [("Since Monday.", "bug")]
            ),
        ),
        (
            "Gitea: in tester/tea, comment `Fixed in 1.2` on the issue about the timer, and close it.",
            lambda: (
                apps.repo("tea/issues/2")["state"] == "closed"
                and apps.repo("tea/issues/2/comments")[0]["body"] == "Fixed in 1.2"
            ),
        ),
        (
            "Gitea: create a private repository `coffee` with the description `Beans` and a README, then give it a milestone `First brew`.",
            lambda: (
                apps.repo("coffee")["private"]
                and not apps.repo("coffee")["empty"]
                and apps.repo("coffee/milestones")[0]["title"] == "First brew"
            ),
        ),
    ]


def second_set(apps: Applications) -> list[Task]:
    return [
        (
            "Order desk: add the customer Yew Works (yew@example.test, Tartu), and an order of 3 Easel for them.",
            lambda: (
                apps.customer("Yew Works")["city"] == "Tartu"
                and len(apps.orders(customer="Yew Works", product="Easel", quantity=3)) == 1
            ),
        ),
        (
            "Order desk: Maple Works has moved to Lyon, and its address is now office@maple.test.",
            lambda: [apps.customer("Maple Works")[key] for key in ("city", "email")] == ["Lyon", "office@maple.test"],
        ),
        (
            "Order desk: raise order 1021 to 50 pieces, or to as many as are in stock, and make it express.",
            lambda: bool(apps.orders(id=1021, quantity=7, express=True)),
        ),
        (
            "Order desk: of the Shipped orders, give the one with the highest order number the note `latest`.",
            lambda: apps.orders(note="latest") == apps.orders(status="Shipped")[-1:],
        ),
        (
            "Library: add the user `clerk` with the password `shelves-and-stamps`, with staff status and the email clerk@example.test.",
            lambda: (
                apps.rows("select is_staff, email from auth_user where username = 'clerk'")
                == [(1, "clerk@example.test")]
            ),
        ),
        (
            "Library: delete the books The Broken Tide and The Last Orchard.",
            lambda: apps.books("count(*), sum(title in ('The Broken Tide', 'The Last Orchard'))", "1") == [(54, 0)],
        ),
        (
            "Library: The Golden Meadow is a History book of Flint Press from 1999. Correct it.",
            lambda: (
                apps.books("genre, name, year", "title = 'The Golden Meadow'") == [("History", "Flint Press", 1999)]
            ),
        ),
        (
            "Gitea: in tester/tea, add a label `urgent` with the colour #ff0000, and put it on the issue about the lid.",
            lambda: (
                [(each["name"], each["color"]) for each in apps.repo("tea/issues/3/labels")] == [("urgent", "ff0000")]
            ),
        ),
        (
            "Gitea: in tester/tea, add a file `NOTES.md` with the text `Boil first.` on the main branch.",
            lambda: apps.repo("tea/contents/NOTES.md")["content"] in ("Qm9pbCBmaXJzdC4=", "Qm9pbCBmaXJzdC4K"),
        ),
        (
            "Gitea: in tester/tea, rename the issue about the manual to `Manual needs drawings`, and set the repository's description to `A kettle`.",
            lambda: (
                apps.repo("tea/issues/5")["title"] == "Manual needs drawings"
                and apps.repo("tea")["description"] == "A kettle"
            ),
        ),
    ]


def third_set(apps: Applications) -> list[Task]:
    return [
        (
            "Order desk: Oak Works has a new address, sales@oak.test. Also make its order 1005 Packed.",
            lambda: apps.customer("Oak Works")["email"] == "sales@oak.test" and apps.orders(id=1005, status="Packed"),
        ),
        (
            "Order desk: delete order 1043, and order the same product and quantity again for Elm Works, with the note `again`.",
            lambda: not apps.orders(id=1043) and len(apps.orders(customer="Elm Works", note="again")) == 1,
        ),
        (
            "Order desk: switch backorders off and set the reorder level to 20.",
            lambda: [apps.state()["settings"][key] for key in ("backorders", "reorderLevel")] == [False, "20"],
        ),
        (
            "Library: Dune Press has moved to Porto. Correct it.",
            lambda: apps.rows("select city from library_publisher where name = 'Dune Press'") == [("Porto",)],
        ),
        (
            "Library: add a group `Volunteers`, and rename the group Librarians to `Staff`.",
            lambda: apps.rows("select name from auth_group order by name") == [("Staff",), ("Volunteers",)],
        ),
        (
            "Library: the newest Travel book was acquired on 2025-02-03. Record that.",
            lambda: (
                apps.books("title", "acquired = '2025-02-03'")
                == apps.books("title", "genre = 'Travel' order by year desc limit 1")
            ),
        ),
        (
            "Gitea: in tester/tea, close the issue about the leak with the comment `Seal replaced`.",
            lambda: (
                apps.repo("tea/issues/1")["state"] == "closed"
                and apps.repo("tea/issues/1/comments")[0]["body"] == "Seal replaced"
            ),
        ),
        (
            "Gitea: in tester/tea, publish a release with the tag v1.0 and the title `First pot`.",
            lambda: [(each["tag_name"], each["name"]) for each in apps.repo("tea/releases")] == [("v1.0", "First pot")],
        ),
        (
            "Gitea: in tester/tea, add a wiki page `Care` with the text `Descale monthly.`",
            lambda: apps.repo("tea/wiki/page/Care")["content_base64"] == "RGVzY2FsZSBtb250aGx5Lg==",
        ),
        (
            "Gitea: set your profile's location to Lisbon, and create an organization `teahouse`.",
            lambda: (
                fetch(f"{apps.gitea}/api/v1/user")["location"] == "Lisbon"
                and fetch(f"{apps.gitea}/api/v1/orgs/teahouse")
            ),
        ),
    ]


def serve(stack: ExitStack, command: Callable[[int], list[Any]]) -> str:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    quiet = subprocess.DEVNULL
    server = subprocess.Popen(command(port), cwd=HERE, stdout=quiet, stderr=quiet)
    stack.callback(server.terminate)
    while server.poll() is None:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return f"http://127.0.0.1:{port}"
        time.sleep(0.1)
    raise SystemExit(f"{server.args} has ended. Run `cargo xtask apps` first")


def gitea_command(folder: Path, port: int) -> list[Any]:
    (folder / "gitea").mkdir()
    settings = folder / "gitea/app.ini"
    settings.write_text(
        "I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true\n[security]\nINSTALL_LOCK = true\n[database]\nDB_TYPE = sqlite3\n"
        "[cron.update_checker]\nENABLED = false\n[server]\nOFFLINE_MODE = true\nDISABLE_SSH = true\n"
        f"HTTP_ADDR = 127.0.0.1\nHTTP_PORT = {port}\nROOT_URL = http://127.0.0.1:{port}/\n"
    )
    gitea = [TOOLS / "gitea/bin/gitea", "--work-path", settings.parent, "--config", settings]
    user = f"admin user create --username {USER} --password {PASSWORD} --email {USER}@example.test"
    for words in ("migrate", f"{user} --must-change-password=false"):
        subprocess.run([*gitea, *words.split()], check=True, capture_output=True)
    return [*gitea, "web"]


def start(stack: ExitStack, folder: Path) -> Applications:
    bundle, django = TOOLS / "apps/built/orders.js", TOOLS / "django/bin/python"
    apps = Applications(
        folder,
        desk=serve(stack, lambda port: [sys.executable, "orders_api.py", str(port), bundle]),
        library=serve(stack, lambda port: [django, "-B", "-m", "library", str(port), folder / "library.db"]),
        gitea=serve(stack, lambda port: gitea_command(folder, port)),
    )
    fetch(f"{apps.gitea}/api/v1/user/repos", {"name": "tea", "auto_init": True, "issue_labels": "Default"})
    for title in TITLES:
        apps.repo("tea/issues", {"title": title})
    return apps


def write_wrapper(program: Path, folder: Path) -> Path:
    """Each run appends its arguments and its output to `calls.log`, between record separators."""
    wrapper, log, quoted = folder / "tabyard", shlex.quote(str(folder / "calls.log")), shlex.quote(str(folder))
    browser = os.environ.get("TABYARD_EXECUTABLE")
    settings = f"TABYARD_HOME={quoted}/home TABYARD_ALLOW_HOSTS=127.0.0.1"
    settings += f" TABYARD_EXECUTABLE={shlex.quote(browser)}" if browser else ""
    wrapper.write_text(
        f"#!/bin/bash\nset -o pipefail\ncd {quoted}\nprintf '\\036%s\\037' \"$*\" >> {log}\n"
        f'{settings} {shlex.quote(str(program))} "$@" 2>&1 | tee -a {log}\n'
    )
    wrapper.chmod(0o755)
    return wrapper


def holds(check: Callable[[], bool]) -> bool:
    try:
        return bool(check())
    except (OSError, LookupError, StopIteration):
        return False


def main() -> None:
    program, number, folder = Path(sys.argv[1]).resolve(), int(sys.argv[2]), Path(sys.argv[3]).resolve()
    folder.mkdir()
    with ExitStack() as stack:
        apps, wrapper = start(stack, folder), write_wrapper(program, folder)
        tasks = [first_set, second_set, third_set][number - 1](apps)
        skill = subprocess.check_output([program, "skill"], text=True)
        listed = "\n".join(f"{n}. {words}" for n, (words, _) in enumerate(tasks, 1))
        (folder / "brief.md").write_text(
            f"{skill}\n# Tasks\n\nRun `tabyard` as `{wrapper}`. The order desk is at {apps.desk}, the library at "
            f"{apps.library}/admin/ and Gitea at {apps.gitea}. Sign in as {USER} with the password {PASSWORD}.\n\n{listed}\n"
        )
        print(f"Ready: process {os.getpid()}", flush=True)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT, signal.SIGTERM])
        signal.sigwait([signal.SIGINT, signal.SIGTERM])
        calls = [call.split("\x1f") for call in (folder / "calls.log").read_text().split("\x1e")[1:]]
        failed = [n for n, (_, check) in enumerate(tasks, 1) if not holds(check)]
        print(f"{len(calls)} calls, {sum(len(call[-1]) for call in calls)} characters, tasks not done: {failed}")
        subprocess.run([wrapper, "stop"], capture_output=True, check=False)


main()
