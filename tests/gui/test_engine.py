"""The worker, the document and the store with no window. Events hold the worker still, so nothing is timed."""

import threading
from itertools import count
from types import SimpleNamespace

import pytest
from msgspec.structs import replace

from gdviz.errors import InputError
from gdviz.figures.view import Draft, Hint, Immediate, NotReady
from gdviz.gui import computation
from gdviz.gui.document import Document
from gdviz.gui.store import WorkerStore
from gdviz.gui.worker import Job
from gdviz.optim.compiled_run import compiled_run
from gdviz.scene.options import make_scene


class Gate:
    """Holds the worker that calls `hold` until it is opened."""

    def __init__(self):
        self.reached, self.opened = threading.Event(), threading.Event()

    def hold(self):
        self.reached.set()
        assert self.opened.wait(30)


class Recorded(Job):
    def __init__(self, produce):
        self.items, self.endings = [], []
        super().__init__(produce, self.items.extend, self.endings.append)


def scene_from(start, steps=3):
    return make_scene("x^2", start=start, optimizers="gd:lr=0.25", steps=steps, tol=0)


def path_of(document):
    return document.result.runs[0].points[:, 0].tolist()


def failing(error):
    def fail(*_):
        raise error

    return fail


@pytest.fixture
def until(qtbot):
    return lambda condition: qtbot.waitUntil(lambda: bool(condition()), timeout=30_000)


@pytest.fixture
def document(until):
    document = Document(scene_from(8))
    until(lambda: not document.is_computing)
    yield document
    document.close()


@pytest.fixture
def gate(document):
    yield (gate := Gate())
    gate.opened.set()


@pytest.fixture
def drain(document, until):
    def wait():
        for worker in (document.worker, document.picture_worker, document.slow_worker):
            until(worker.submit(Recorded(lambda _: [])).endings.__len__)

    return wait


@pytest.fixture
def store(document):
    return WorkerStore(document, lambda: None)


@pytest.fixture
def settled(store, until):
    """What `ask` gives once the store has nothing more to do."""

    def answer(ask):
        while True:
            try:
                value = ask()
            except NotReady:
                assert store.is_busy
            if not store.is_busy:
                return value
            until(lambda: not store.is_busy)

    return answer


def test_a_job_works_in_the_worker_and_delivers_in_the_main_thread(document, until):
    threads = []
    job = Job(lambda _: [threading.get_ident()], threads.extend, lambda _: threads.append(threading.get_ident()))
    document.worker.submit(job)
    until(lambda: not job.is_active)
    assert [each == threading.get_ident() for each in threads] == [False, True]


def test_a_cancelled_job_delivers_nothing_and_is_closed(document, gate, until, drain):
    closed = threading.Event()

    def produce(_):
        try:
            yield "made before the cancel"
            gate.hold()
            yield from count()
        finally:
            closed.set()

    job = document.worker.submit(Recorded(produce))
    until(gate.reached.is_set)
    job.cancel()
    job.items.clear()
    gate.opened.set()
    until(closed.is_set)
    drain()
    assert (job.items, job.endings) == ([], [])


def test_cancelling_interrupts_work_that_only_reports_progress(document, until, drain):
    shares = []

    def produce(progress):
        while True:
            progress(0.5)
            threading.Event().wait(0.001)

    job = document.worker.submit(Job(produce, pytest.fail, pytest.fail, shares.append))
    until(lambda: shares)
    job.cancel()
    drain()
    assert set(shares) == {0.5}


def test_an_endless_job_takes_turns_and_ends_with_the_worker(document, until):
    closed = threading.Event()

    def produce(_):
        try:
            yield from count()
        finally:
            closed.set()

    endless, short = (document.worker.submit(Recorded(each)) for each in (produce, lambda _: "ab"))
    until(lambda: short.endings)
    document.worker.stop()
    assert (short.items, short.endings, endless.endings) == (["a", "b"], [None], [])
    assert endless.items == list(range(len(endless.items))) != []
    assert closed.is_set()
    document.worker.submit(Recorded(pytest.fail))
    assert not document.worker.isRunning()


def test_a_flush_delivers_before_a_long_call(document, gate, until):
    def produce(_):
        yield from ("Sharpening…", Hint.FLUSH)
        gate.hold()

    job = document.worker.submit(Recorded(produce))
    until(gate.reached.is_set)
    assert job.items == ["Sharpening…"]


@pytest.mark.parametrize("error", [InputError("bad"), ZeroDivisionError()])
def test_bad_input_is_handed_over_and_any_other_error_is_raised(document, qtbot, until, drain, error):
    def produce(_):
        yield 1
        raise error

    with qtbot.captureExceptions() as raised:
        job = document.worker.submit(Recorded(produce))
        until(lambda: job.endings)
    expected = ([error], []) if isinstance(error, InputError) else ([None], [error])
    assert (job.endings, [each[1] for each in raised]) == expected
    assert (job.items, job.has_failed) == ([1], True)
    drain()


def test_edits_made_meanwhile_are_superseded_by_the_last(document, gate, until, monkeypatch):
    prepare, starts = computation.prepare, []

    def held(scene, *more):
        starts.append(scene.start[0])
        gate.hold()
        return prepare(scene, *more)

    monkeypatch.setattr(computation, "prepare", held)
    for start in (1.0, 2.0, 3.0, 16.0):
        document.edit(replace(document.scene, start=(start,)))
        until(gate.reached.is_set)
    assert path_of(document) == [8, 4, 2, 1]
    gate.opened.set()
    until(lambda: not document.is_computing)
    assert (starts, path_of(document)) == ([1, 16], [16, 8, 4, 2])


def test_an_edit_cancels_a_run_that_is_under_way(document, until, drain):
    document.edit(make_scene("x", start=0, optimizers="gd:lr=1,noise=1", steps=1_000_000, tol=0))
    until(lambda: document.result.last_step > 3)
    abandoned = document.result.traces[0]
    document.undo()
    steps = abandoned.steps
    until(lambda: not document.is_computing)
    drain()
    assert (abandoned.steps, abandoned.outcome, path_of(document)) == (steps, None, [8, 4, 2, 1])


def test_a_faulty_edit_keeps_the_last_result_until_it_is_undone(document, until):
    document.edit(replace(document.scene, start=(1.0, 2.0)))
    until(lambda: not document.is_computing)
    assert "start" in document.fault
    assert (document.message, path_of(document)) == (document.fault, [8, 4, 2, 1])
    document.undo()
    assert (document.fault, document.message, document.is_computing) == ("", "", False)


@pytest.mark.parametrize("error", [InputError("bad"), ZeroDivisionError()])
def test_a_failed_load_leaves_the_open_scene(document, qtbot, until, monkeypatch, error):
    before, refusals = document.scene, []
    document.refused.connect(refusals.append)
    with monkeypatch.context() as patch, qtbot.captureExceptions() as raised:
        patch.setattr(computation, "prepare", failing(error))
        document.load(scene_from(2))
        until(lambda: not document.is_computing)
    expected = ("bad", 1, 0) if isinstance(error, InputError) else ("", 0, 1)
    assert (document.message, len(refusals), len(raised)) == expected
    assert (document.scene, document.fault, document.history.done) == (before, "", [])
    document.edit(replace(before, start=(16.0,)))
    until(lambda: not document.is_computing)
    assert path_of(document) == [16, 8, 4, 2]


def test_a_later_load_supersedes_an_earlier_one(document, until):
    document.load(scene_from(2))
    document.load(scene_from(16))
    until(lambda: not document.is_computing)
    assert (path_of(document), len(document.history.done)) == ([16, 8, 4, 2], 1)


def test_the_store_keeps_the_last_value_and_skips_superseded_keys(store, gate, settled):
    made = []

    def ask(key):
        def produce():
            made.append(key)
            if key == "b":
                gate.hold()
            return [key.upper()]

        return store.need("letter", key, produce)

    with pytest.raises(NotReady):
        ask("a")
    assert settled(lambda: ask("a")) == "A"
    assert [ask(key) for key in "bcd"] == ["A"] * 3
    gate.opened.set()
    assert (settled(lambda: ask("d")), made) == ("D", ["a", "b", "d"])


@pytest.mark.parametrize("how", ["unasked", "cleared", "another problem"])
def test_the_store_cancels_what_is_no_longer_wanted(document, store, until, how):
    closed = threading.Event()

    def endless():
        try:
            yield from count()
        finally:
            closed.set()

    with pytest.raises(NotReady):
        store.need("endless", 0, endless)
    store.drop_unasked()
    until(lambda: store._slots["endless"].job.has_delivered)
    assert not closed.is_set()
    if how == "another problem":
        document.edit(make_scene("y^4"))
        until(lambda: not document.is_computing)
        with pytest.raises(NotReady):
            store.need("endless", 0, lambda: [0])
    else:
        (store.clear if how == "cleared" else store.drop_unasked)()
    until(closed.is_set)


def test_the_store_raises_bad_input_until_the_key_changes(store, settled):
    for _ in range(2):
        with pytest.raises(InputError, match="bad"):
            settled(lambda: store.need("value", 0, failing(InputError("bad"))))
    assert settled(lambda: store.need("value", 1, lambda: ["good"])) == "good"


def test_a_refinement_goes_from_sketch_to_fine_and_a_new_key_drops_the_finer_work(store, gate, until, settled, drain):
    finished = []

    def work(key):
        def finer():
            yield Draft(note="Sharpening")
            yield Hint.FLUSH
            gate.hold()
            yield Hint.FLUSH
            finished.append(key)
            yield Draft(f"fine {key}")

        return SimpleNamespace(
            is_slow=False, sketch=lambda: [Draft(f"sketch {key}")], finer=finer, final=lambda: Draft(f"final {key}")
        )

    def ask(key):
        return store.refine("map", key, work(key))

    assert Immediate().refine("map", 1, work(1)) == ("final 1", "")
    with pytest.raises(NotReady):
        ask(1)
    until(lambda: not store.is_busy)
    assert ask(1) == ("sketch 1", "")
    until(gate.reached.is_set)
    assert ask(1) == ("sketch 1", "Sharpening")
    assert ask(2) == ("sketch 1", "")
    gate.opened.set()
    drain()
    assert (settled(lambda: ask(2)), finished) == (("fine 2", ""), [2])


def test_runs_that_are_taken_over_and_over_get_compiled(document, until, drain):
    def moved_to(start):
        document.edit(make_scene("x^2 / 64", start=start, optimizers="gd:lr=0.25", steps=5000, tol=0))
        until(lambda: not document.is_computing)
        drain()
        replay = document.result.runs[0].trace.replay
        assert path_of(document) == pytest.approx([start * (1 - 1 / 128) ** step for step in range(5001)], rel=1e-11)
        return compiled_run(replay.solver, replay.stopping) is not None

    assert [moved_to(start) for start in range(1, 7)] == [False] * 4 + [True] * 2
