"""Prints the names that a browser looks up, and `STUN` if it sends such a packet.

Run it as root of new user, mount, process and network namespaces, where nothing but loopback exists. Its arguments are the
command that opens a page, in which `PROFILE` stands for a profile's folder. The page's address is added.
"""

import json
import select
import socket
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

# Firefox starts some of its own requests only after a while.
WATCHING_SECONDS = 40
PAGE = b"""<meta http-equiv=x-dns-prefetch-control content=on><link rel=dns-prefetch href=//prefetch.test>
<link rel=preconnect href=http://preconnect.test><a href=http://link.test>Link</a><script>
const peers = ['stun:stun.test', 'stun:127.0.0.1:3478'].map((urls) => new RTCPeerConnection({ iceServers: [{ urls }] }));
for (const peer of peers) peer.createDataChannel(''), peer.setLocalDescription();
</script>"""
# With loopback alone, Firefox would take itself to be offline, and WebRTC would have no address to send from.
PREFERENCES = """user_pref("network.manage-offline-status", false);
user_pref("media.peerconnection.ice.loopback", true);
"""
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


subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
# WebRTC sends only from the address of the default route.
subprocess.run(["ip", "route", "add", "default", "dev", "lo", "src", "127.0.0.1"], check=True)
Path("resolv.conf").write_text("nameserver 127.0.0.1\n")
subprocess.run(["mount", "--bind", "resolv.conf", "/etc/resolv.conf"], check=True)
dns = socket.socket(type=socket.SOCK_DGRAM)
dns.bind(("127.0.0.1", 53))
stun = socket.socket(type=socket.SOCK_DGRAM)
stun.bind(("127.0.0.1", 3478))
threading.Thread(target=ThreadingHTTPServer(("127.0.0.1", 8000), Site).serve_forever, daemon=True).start()

profile = Path("profile").resolve()
profile.mkdir()
(profile / "tabyard.lock").touch()
(profile / "prefs.js").write_text(PREFERENCES)
command = [word.replace("PROFILE", str(profile)) for word in sys.argv[1:]]
subprocess.Popen([*command, "http://127.0.0.1:8000/"], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)

seen, end = set(), time.monotonic() + WATCHING_SECONDS
while (left := end - time.monotonic()) > 0:
    for udp in select.select([dns, stun], [], [], left)[0]:
        packet, sender = udp.recvfrom(2048)
        seen.add(name_in(packet) if udp is dns else "STUN")
        if udp is dns:
            # No such name.
            udp.sendto(packet[:2] + b"\x81\x83" + packet[4:], sender)
assert loads, "the page was not loaded"
print(json.dumps(sorted(seen)))
