"""A torch optimizer as a solver. Only a user who hands one over has this module, and so torch, imported."""

import inspect
import threading
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import torch

from gdviz.arrays import Floats
from gdviz.caching import cached_with_owner
from gdviz.errors import InputError, UserCodeError
from gdviz.optim.optimizer import RATE, Optimizer
from gdviz.optim.solver import Explanation, Note, Oracle, Solver
from gdviz.problems.layout import Leaves
from gdviz.problems.networks.problem import Perceptron
from gdviz.problems.problem import HasVariables, Problem
from gdviz.problems.state import State

Factory = Callable[[list[Any]], Any]

_TAPE_BYTES = 32_000_000
_TURN = threading.RLock()
"""torch has one generator for all threads."""


@contextmanager
def _calling(name: str, random_state: Any) -> Iterator[None]:
    """The run has a random state of its own, which is updated in place, and the user's stays as it was."""
    with _TURN:
        users = torch.get_rng_state()
        torch.set_rng_state(random_state)
        try:
            yield
        except InputError:
            raise
        except Exception as error:
            raise UserCodeError(name, error) from error
        finally:
            random_state.copy_(torch.get_rng_state())
            torch.set_rng_state(users)


def _made(factory: Factory, parameters: list[Any], random_state: Any) -> Any:
    with _calling("The optimizer's factory", random_state):
        optimizer = factory(list(parameters))
    groups = getattr(optimizer, "param_groups", None)
    if not (groups and callable(getattr(optimizer, "step", None))):
        raise InputError(f"An optimizer's factory must return a torch optimizer, not a {type(optimizer).__name__}.")
    if not {id(each) for group in groups for each in group["params"]} & set(map(id, parameters)):
        raise InputError("An optimizer's factory must hand its argument to the optimizer, and no other parameters.")
    return optimizer


def tensors_of(problem: Problem, point: Floats) -> list[Floats]:
    """Views of a point, as an optimizer is handed it. A perceptron's are those of torch.nn.Linear."""
    if isinstance(problem, Perceptron):
        return list(problem.named(point).values())
    return [point] if problem.layout.is_scalar else list(problem.layout.split(point))


def _parameters(problem: Problem, x: Leaves) -> list[Any]:
    parts = tensors_of(problem, np.array(problem.layout.join(x), dtype=float))
    return [torch.nn.Parameter(torch.tensor(each.copy())) for each in parts]


def _state_of(optimizer: Any, parameter: Any) -> dict[str, Floats]:
    """What the optimizer carries over that has a number for each entry of the parameter."""
    own = getattr(optimizer, "state", {}).get(parameter, {})
    alike = {name: each for name, each in own.items() if torch.is_tensor(each) and each.shape == parameter.shape}
    return {str(name): np.array(each.detach().numpy(), dtype=float) for name, each in alike.items()}


def _seeded(seed: int) -> Any:
    return torch.Generator().manual_seed(seed).get_state()


@cached_with_owner(4)
def torch_optimizer(holder: Any, shapes: tuple[tuple[int, ...], ...]) -> Optimizer:
    """`holder.target` makes an optimizer from a list of parameters, which have these shapes."""
    factory = holder.target
    parameters = [torch.nn.Parameter(torch.zeros(shape, dtype=torch.float64)) for shape in shapes]
    kind = type(sample := _made(factory, parameters, _seeded(0)))
    package, rate = kind.__module__.partition(".")[0], sample.param_groups[0].get("lr")
    has_rate = (isinstance(rate, int | float) or torch.is_tensor(rate)) and float(rate) > 0
    closure = inspect.signature(sample.step).parameters.get("closure")

    return Optimizer(
        name=f"{'torch.optim' if package == 'torch' else package}.{kind.__name__}",
        title=kind.__name__,
        about="A torch optimizer.",
        settings=(replace(RATE, default=float(rate)),) if has_rate else (),
        solver=type("Made", (TorchSolver,), {"factory": staticmethod(factory)}),
        is_built_in=False,
        # One that must have a closure compares values, which batches would not agree with.
        is_exact=closure is not None and closure.default is closure.empty,
    )


class _Session(NamedTuple):
    optimizer: Any
    parameters: list[Any]
    random_state: Any
    tape: deque[State]
    """The latest states. The optimizer stands at the last."""


class TorchSolver(Solver):
    """An optimizer changes in place, and not every one can be copied. So one only ever goes forward, and a step that
    has left its tape is reached by a new one from the start."""

    factory: Factory
    _session: _Session | None = None

    def init(self, oracle: Oracle, x: Leaves) -> State:
        return oracle.state(x)

    def step(self, oracle: Oracle, state: State) -> State:
        with _TURN:
            session, self._session = self._session, None
            if session is None or session.tape[0].step > state.step:
                session = self._begun()
            while session.tape[-1].step <= state.step:
                session.tape.append(self._stepped(session))
            # After an exception it is left out, since its optimizer may have taken half a step.
            self._session = session
            return session.tape[state.step + 1 - session.tape[0].step]

    def _begun(self) -> _Session:
        parameters, random_state = _parameters(self.problem, self.start), _seeded(self.seed)
        optimizer = _made(self.factory, parameters, random_state)
        if self.method.optimizer.uses_rate and self.method.rate != (own := self.method.optimizer.settings[0].default):
            for group in optimizer.param_groups:
                group["lr"] = self.method.rate * (group["lr"] / own)
        if callable(getattr(optimizer, "train", None)):
            # Schedule-free optimizers step in this mode only.
            optimizer.train()
        length = max(2, _TAPE_BYTES // (1000 + 40 * self.problem.layout.size))
        return _Session(optimizer, parameters, random_state, deque([self.first()], length))

    def _stepped(self, session: _Session) -> State:
        before, layout, parameters = session.tape[-1], self.problem.layout, session.parameters
        oracle, here = Oracle(self, before), layout.join(before.x)

        def point() -> Floats:
            for part, parameter in zip(
                tensors_of(self.problem, flat := np.empty(layout.size)), parameters, strict=True
            ):
                part[...] = parameter.detach().numpy()
            return flat

        def set_gradient(gradient: Floats) -> None:
            for parameter, part in zip(parameters, tensors_of(self.problem, gradient), strict=True):
                parameter.grad = torch.tensor(part.copy())

        def closure(backward: bool = True) -> Any:
            x = layout.split(flat := point())
            is_new = not np.array_equal(flat, here)
            oracle.count(is_new)
            if backward:
                estimate = self.estimator.estimate(before.step, x, before.memory)[0] if is_new else before.gradient
                set_gradient(self.method.sign * layout.join(estimate))
            return torch.tensor(self.method.sign * self.problem.value(x), dtype=torch.float64)

        if np.isfinite(here).all() and np.isfinite(gradient := oracle.estimate_in(before)).all():
            set_gradient(gradient)
            with _calling(self.method.optimizer.title, session.random_state):
                step = session.optimizer.step
                step(closure) if self._takes_closure(step) else step()
        return oracle.state(point(), self._kept(session), self.method.rate)

    def _takes_closure(self, step: Callable[..., Any]) -> bool:
        if "_has_parameters" not in vars(self):
            self._has_parameters = bool(inspect.signature(step).parameters)
        return self._has_parameters

    def _kept(self, session: _Session) -> tuple[tuple[str, Any], ...]:
        if not isinstance(self.problem, HasVariables):
            return ()
        return tuple(_state_of(session.optimizer, session.parameters[0]).items())

    def remembered(self, state: State) -> Mapping[str, Any]:
        """By torch's own names. Only the optimizer has all of it, so a new one is led to that step."""
        with _TURN, np.errstate(all="ignore"):
            session, found = self._begun(), dict[str, Floats]()
            while session.tape[-1].step < state.step:
                session.tape.append(self._stepped(session))
        for index, parameter in enumerate(session.parameters):
            for name, each in _state_of(session.optimizer, parameter).items():
                flat = found.setdefault(name, np.full(self.problem.layout.size, np.nan))
                tensors_of(self.problem, flat)[index][...] = each
        return found

    def explain(self, before: State) -> Explanation:
        explanation = super().explain(before)
        after = self.step(Oracle(self, before), before)
        notes: list[Note] = [(f"{self.method.optimizer.name} took this step. gdviz cannot see its arithmetic.", None)]
        if after.calls > 1:
            notes.append(("The further points at which it evaluated its closure", float(after.calls - 1)))
        return replace(explanation, notes=notes + [(f"After the step, its {name}", each) for name, each in after.slots])
