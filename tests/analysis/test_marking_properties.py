"""Generated homework, worked out here in plain arithmetic and written down in many ways."""

import random

import pytest

import gdviz

NAMES = [("x", "y"), ("w", "b"), ("theta1", "theta2"), ("u", "v")]


class Exercise:
    def __init__(self, seed):
        self.random = draw = random.Random(seed)
        self.names, self.beta, self.rate = draw.choice(NAMES), draw.choice([0, 0.5]), draw.choice([0.05, 0.1, 0.15])
        self.p, self.q, self.r = draw.randint(1, 3), draw.randint(1, 3), draw.choice([-1, 1])
        self.start = [draw.choice([-1, 1]) * draw.randint(20, 90) / 10 for _ in range(2)]
        self.format = draw.choice([".1f", ".2f", ".4f", "#.3g", ".5e"])
        self.habit = draw.choice(["keeps every digit", "carries iterates", "carries gradients too"])
        u, v = self.names
        formula = f"f({u}, {v}) = {self.p}*{u}^2 + {self.q}*{v}^2 + ({self.r})*{u}*{v}"
        spec = f"momentum:lr={self.rate},beta={self.beta}"
        self.run = gdviz.run(formula, start=self.start, optimizers=spec, steps=1).runs[0]
        self.labels = [u, v, draw.choice(["f", "loss", f"f({u}, {v})"]), f"df/d{u}", f"∂f/∂{v}"]
        self.columns = draw.choice([[0, 1], [0, 1, 2], [0, 1, 2, 3, 4]])
        if self.habit == "carries gradients too":
            self.columns = [0, 1, 3, 4]
        draw.shuffle(self.columns)
        self.rows = list(self.worked())

    def shown(self, numbers):
        return [float(format(each, self.format)) for each in numbers]

    def worked(self):
        (u, v), velocity = self.start, [0, 0]
        for _ in range(7):
            if self.habit != "keeps every digit":
                u, v = self.shown([u, v])
            g = [2 * self.p * u + self.r * v, 2 * self.q * v + self.r * u]
            g = self.shown(g) if self.habit == "carries gradients too" else g
            yield [u, v, self.p * u * u + self.q * v * v + self.r * u * v, *g]
            velocity = [self.beta * old + new for old, new in zip(velocity, g, strict=True)]
            u, v = u - self.rate * velocity[0], v - self.rate * velocity[1]

    def text(self):
        first, mark = self.random.choice([0, 1]), self.random.choice([",", ";", "\t", " | ", "  ", None])
        table = [[format(row[column], self.format) for column in self.columns] for row in self.rows]
        labels = [self.labels[column] for column in self.columns]
        if mark is None:
            pairs = (self.random.sample(list(zip(labels, row, strict=True)), len(row)) for row in table)
            return "\n".join(f"Step {k}: " + ", ".join(map(" = ".join, row)) for k, row in enumerate(pairs, first))
        place = self.random.randint(0, len(labels))
        rows = zip(["step", *range(first, first + len(table))], [labels, *table], strict=True)
        text = "\n".join(mark.join([*row[:place], str(k), *row[place:]]) for k, row in rows)
        return text.replace(".", ",") if mark == ";" else text


@pytest.mark.parametrize("seed", range(120))
def test_honest_work_passes_and_one_error_is_found_at_its_step(seed):
    exercise = Exercise(seed)
    marking = gdviz.check(exercise.run, text := exercise.text())
    assert (marking.first_wrong, "Not checked" in marking.summary) == (None, False), f"{text}\n{marking}"
    step, column = exercise.random.randint(1, 6), exercise.random.choice(exercise.columns)
    # Larger than any drift that carrying one decimal can bring.
    error = 0.1 * abs(exercise.rows[step][column]) + (2 if exercise.format == ".1f" else 0.2)
    exercise.rows[step][column] += exercise.random.choice([-1, 1]) * error
    assert gdviz.check(exercise.run, text := exercise.text()).first_wrong == step, text


@pytest.mark.parametrize("seed", range(40))
def test_two_units_in_the_last_digit_are_found(seed):
    draw = random.Random(seed)
    start, rate, decimals = draw.randint(2, 99), draw.choice([0.05, 0.1, 0.2]), draw.randint(2, 8)
    run = gdviz.run("x^2", start=start, optimizers=f"gd:lr={rate}", steps=1).runs[0]
    work = [start * (1 - 2 * rate) ** step for step in range(9)]
    work[step := draw.randint(1, 8)] += draw.choice([-2, 2]) * 10**-decimals
    assert gdviz.check(run, "\n".join(f"{x:.{decimals}f}" for x in work)).first_wrong == step


def test_rounding_may_be_carried_through_steps_left_out():
    x = 7.0
    for _ in range(12):
        x = round(x - 0.01 * 2 * x, 1)
    assert round(7 * 0.98**12, 1) != x
    run = gdviz.run("x^2", start=7, optimizers="gd:lr=0.01", steps=1).runs[0]
    assert gdviz.check(run, f"0: 7.0\n12: {x}").first_wrong is None
    assert gdviz.check(run, f"0: 7.0\n12: {x + 0.2:.1f}").first_wrong == 12
