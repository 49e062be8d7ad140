"""Small seeded tables for the tests of regression."""

import numpy as np


def write_table(folder, x, y, name="table.csv"):
    x = np.column_stack([x]).tolist()
    header = [*(f"x{index + 1}" for index in range(len(x[0]))), "y"]
    rows = [header, *([*row, value] for row, value in zip(x, y, strict=True))]
    (folder / name).write_text("".join(",".join(map(str, row)) + "\n" for row in rows), encoding="utf-8")
    return folder / name


def correlated(rows, features, correlation):
    random = np.random.default_rng(1)
    x = correlation**0.5 * random.normal(size=(rows, 1)) + (1 - correlation) ** 0.5 * random.normal(
        size=(rows, features)
    )
    return x, 4 + x @ np.resize([2, -1, 0.5], features) + 0.5 * random.normal(size=rows)


def classes(rows):
    random = np.random.default_rng(2)
    x = random.normal(size=(rows, 2))
    return x, (x @ [1.5, -1] + 0.5 + random.logistic(size=rows) > 0).astype(int)
