"""Prints the names that a browser looks up.

Run it as root of new user, mount, process and network namespaces, where nothing but loopback exists. Its arguments are the
command that opens a page, in which `PROFILE` stands for a profile's folder. The page's address is added.
"""

import fcntl
import json
import select
import socket
import struct
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

SIOCSIFFLAGS, UP_AND_RUNNING = 0x8914, 0x41
# Firefox starts some of its own requests only after a while.
WATCHING_SECONDS = 40
PAGE = b"""<meta http-equiv=x-dns-prefetch-control content=on><link rel=dns-prefetch href=//prefetch.test>
<link rel=preconnect href=http://preconnect.test><a href=http://link.test>Link</a><script>
const peer = new RTCPeerConnection({ iceServers: [{ urls: ['stun:stun.test'] }] });
peer.createDataChannel('');
peer.setLocalDescription();
</script>"""
# With loopback alone, Firefox would take itself to be offline.
PREFERENCES = 'user_pref("network.manage-offline-status", false);\n'
loads = []


class Site(BaseHTTPRequestHandler):
    def do_GET(self):
        loads.append(self.path)
        self.send_response(200)
        self.send_header("content-type", "text/html")
        self.end_headers()
        self.wfile.write(PAGE)

    def log_message(self, *_):
        pass


def name_in(query):
    labels, rest = [], query[12:]
    while rest[0]:
        labels.append(rest[1 : 1 + rest[0]].decode())
        rest = rest[1 + rest[0] :]
    return ".".join(labels)


fcntl.ioctl(socket.socket(), SIOCSIFFLAGS, struct.pack("16sH14x", b"lo", UP_AND_RUNNING))
Path("resolv.conf").write_text("nameserver 127.0.0.1\n")
subprocess.run(["mount", "--bind", "resolv.conf", "/etc/resolv.conf"], check=True)
dns = socket.socket(type=socket.SOCK_DGRAM)
dns.bind(("127.0.0.1", 53))
threading.Thread(target=ThreadingHTTPServer(("127.0.0.1", 8000), Site).serve_forever, daemon=True).start()

profile = Path("profile").resolve()
profile.mkdir()
(profile / "tabyard.lock").touch()
(profile / "prefs.js").write_text(PREFERENCES)
command = [word.replace("PROFILE", str(profile)) for word in sys.argv[1:]]
subprocess.Popen([*command, "http://127.0.0.1:8000/"], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)

seen, end = set(), time.monotonic() + WATCHING_SECONDS
while (left := end - time.monotonic()) > 0:
    for udp in select.select([dns], [], [], left)[0]:
        packet, sender = udp.recvfrom(2048)
        seen.add(name_in(packet))
        # No such name.
        udp.sendto(packet[:2] + b"\x81\x83" + packet[4:], sender)
assert loads, "the page was not loaded"
print(json.dumps(sorted(seen)))
