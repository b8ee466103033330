"""Serves the order desk, whose API takes half a second for each answer: `orders_api.py PORT BUNDLE`."""

from __future__ import annotations

import json
import sys
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlsplit

Record = dict[str, Any]

DELAY = 0.5
PAGE = b"<!doctype html><meta charset=utf-8><title>Order desk</title><body><script type=module src=orders.js></script>"
STOCK = {"Anvil": 7, "Bellows": 30, "Chisel": 200, "Drill": 12, "Easel": 40}
TREES = ["Alder", "Birch", "Cedar", "Elm", "Fir", "Hazel", "Larch", "Maple", "Oak", "Pine", "Rowan", "Willow"]

customers = [
    {
        "id": n,
        "name": f"{tree} Works",
        "email": f"{tree.lower()}@example.test",
        "city": ["Oslo", "Turin", "Quito"][n % 3],
    }
    for n, tree in enumerate(TREES)
]
orders = [
    {
        "id": 1001 + n,
        "customer": customers[n * 5 % 12]["name"],
        "product": list(STOCK)[n * 3 % 5],
        "quantity": n * 4 % 7 + 1,
        "status": ["Open", "Shipped", "Packed", "Shipped", "Open", "Cancelled", "Shipped"][n % 7],
        "express": False,
        "note": "",
    }
    for n in range(47)
]
settings = {"currency": "EUR", "reorderLevel": "5", "weeklyReport": False, "backorders": True}


def complaint(kind: str, record: Record) -> str | None:
    if kind == "settings":
        return None if int(record["reorderLevel"]) % 5 == 0 else "Not saved: the reorder level must be a multiple of 5"
    if kind == "customers":
        return None if "@" in record["email"] else "An email address is needed"
    if not (record["customer"] and record["product"]):
        return "A customer and a product are needed"
    stock = STOCK[record["product"]]
    return None if int(record["quantity"]) <= stock else f"Only {stock} are in stock"


def read(kind: str, query: dict[str, str]) -> Any:
    text = query.get("q", "").lower()
    if kind == "customers":
        return [each for each in customers if text in each["name"].lower()]
    if kind == "orders":
        found = [each for each in orders if text in f"{each['id']} {each['customer']} {each['product']}".lower()]
        found = [each for each in found if query["status"] in ("All", each["status"])]
        start = 10 * int(query["page"])
        return {"count": len(found), "rows": found[start : start + 10]}
    return settings if kind == "settings" else {"orders": orders, "customers": customers, "settings": settings}


def write(method: str, kind: str, number: str, record: Record) -> tuple[int, Record]:
    if method != "DELETE" and (error := complaint(kind, record)):
        return 422, {"error": error}
    if kind == "settings":
        settings.update(record)
        return 200, settings
    table = orders if kind == "orders" else customers
    if method == "POST":
        table.append({**record, "id": table[-1]["id"] + 1})
        return 200, table[-1]
    known = next(each for each in table if each["id"] == int(number))
    if method == "DELETE":
        table.remove(known)
    known.update(record)
    return 200, known


class Handler(BaseHTTPRequestHandler):
    def answer(self) -> None:
        url = urlsplit(self.path)
        _, first, kind, number, *_ = [*url.path.split("/"), "", ""]
        if first == "orders.js":
            return self.send(200, "text/javascript", Path(sys.argv[2]).read_bytes())
        if first != "api":
            return self.send(200, "text/html", PAGE)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        time.sleep(DELAY)
        if self.command == "GET":
            status, value = 200, read(kind, dict(parse_qsl(url.query)))
        else:
            status, value = write(self.command, kind, number, json.loads(body))
        return self.send(status, "application/json", json.dumps(value).encode())

    do_GET = do_POST = do_PUT = do_DELETE = answer

    def send(self, status: int, media_type: str, body: bytes) -> None:
        self.send_response(status)
        self.send_header("Content-Type", media_type)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Cache-Control", "no-store")
        self.end_headers()
        self.wfile.write(body)


ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
