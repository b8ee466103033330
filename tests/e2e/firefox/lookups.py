"""Prints the names that a browser looks up, and whether its WebRTC sends a packet.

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
const peer = new RTCPeerConnection({ iceServers: [{ urls: ['stun:127.0.0.3:3478', 'stun:stun.test'] }] });
peer.createDataChannel('');
peer.setLocalDescription();
</script>"""
# Without these, WebRTC ignores loopback by itself.
PREFERENCES = {
    "media.peerconnection.ice.loopback": True,
    "media.peerconnection.ice.force_interface": "lo",
    "media.peerconnection.ice.obfuscate_host_addresses": False,
    "media.navigator.permission.disabled": True,
    "network.manage-offline-status": False,
}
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


def listener(address):
    udp = socket.socket(type=socket.SOCK_DGRAM)
    udp.bind(address)
    return udp


def name_in(query):
    labels, rest = [], query[12:]
    while rest[0]:
        labels.append(rest[1 : 1 + rest[0]].decode())
        rest = rest[1 + rest[0] :]
    return ".".join(labels)


fcntl.ioctl(socket.socket(), SIOCSIFFLAGS, struct.pack("16sH14x", b"lo", UP_AND_RUNNING))
Path("resolv.conf").write_text("nameserver 127.0.0.1\n")
subprocess.run(["mount", "--bind", "resolv.conf", "/etc/resolv.conf"], check=True)
dns, stun = listener(("127.0.0.1", 53)), listener(("127.0.0.3", 3478))
threading.Thread(target=ThreadingHTTPServer(("127.0.0.1", 8000), Site).serve_forever, daemon=True).start()

profile = Path("profile").resolve()
profile.mkdir()
(profile / "tabyard.lock").touch()
(profile / "prefs.js").write_text(
    "".join(f'user_pref("{name}", {json.dumps(it)});\n' for name, it in PREFERENCES.items())
)
command = [word.replace("PROFILE", str(profile)) for word in sys.argv[1:]]
subprocess.Popen([*command, "http://127.0.0.1:8000/"], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)

seen, end = set(), time.monotonic() + WATCHING_SECONDS
while (left := end - time.monotonic()) > 0:
    for udp in select.select([dns, stun], [], [], left)[0]:
        packet, sender = udp.recvfrom(2048)
        seen.add(name_in(packet) if udp is dns else "a STUN packet")
        # No such name.
        udp.sendto(packet[:2] + b"\x81\x83" + packet[4:], sender)
assert loads, "the page was not loaded"
print(json.dumps(sorted(seen)))
