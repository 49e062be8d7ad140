import gc
import subprocess
import sys
import threading

from tests.support import HERE


def test_only_the_windows_thread_collects(launch, qtbot):
    threads = []

    class Cycle:
        def __del__(self):
            threads.append(threading.current_thread())

    def litter():
        cycle = Cycle()
        cycle.itself = cycle
        del cycle
        kept.extend([] for _ in range(100_000))

    window, kept = launch().window, []
    (worker := threading.Thread(target=litter)).start()
    worker.join()
    qtbot.waitUntil(lambda: bool(threads))
    assert threads == [threading.main_thread()]
    assert window.close()
    assert gc.isenabled()


def test_tables_are_read_after_the_thread_that_read_the_first_has_ended():
    code = """
import sys, threading, gdviz

def read():
    for name in ("clean.csv", "error-cell.xlsx"):
        try:
            print(len(gdviz.run(f"{sys.argv[1]}/{name}", steps=0).runs))
        except gdviz.InputError:
            print(0)
for _ in range(4):
    (thread := threading.Thread(target=read)).start()
    thread.join()
"""
    tables = str(HERE / "data" / "tables")
    done = subprocess.run([sys.executable, "-c", code, tables], capture_output=True, timeout=60)
    assert (done.returncode, done.stdout.split()) == (0, [b"1", b"0"] * 4)
