"""`python -m likewise.child PARENT MODULE...` runs a module until its parent process is gone.

A parent that is killed outright cannot stop its children, which would hold the port for ever.
"""

import os
import runpy
import signal
import sys
import threading
import time


def _end_group_after(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.5)
    os.killpg(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    _, parent, *sys.argv = sys.argv
    if sys.platform != "win32":
        threading.Thread(target=_end_group_after, args=[int(parent)], daemon=True).start()
    runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
