"""Runs a file's cells in a real IPython kernel. Usage: run_cells.py FILE SHOP_URL"""

import sys
from pathlib import Path

from jupyter_client.manager import run_kernel

path, shop = sys.argv[1:]
with run_kernel(kernel_name="python3") as kernel:
    for cell in [f"SHOP = {shop!r}", *Path(path).read_text(encoding="utf-8").split("# %%\n")]:
        if kernel.execute_interactive(cell, timeout=120)["content"]["status"] != "ok":
            sys.exit(1)
