"""The main thread waits from "NAME_from" until "NAME_until"."""

import sys
import threading
import time

lock, event = threading.Lock(), threading.Event()


def note(name: str) -> None:
    print(f"measured {name} 0 {time.monotonic():.6f} {time.monotonic():.6f}", file=sys.stderr)


def release() -> None:
    for name, action in ("lock_until", lock.release), ("event_until", event.set):
        time.sleep(0.6)
        note(name)
        action()


lock.acquire()
threading.Thread(target=release).start()
note("lock_from")
lock.acquire()  # @lock
note("event_from")
event.wait()  # @event
