"""Makes Qt's SVG smaller. Qt repeats the whole state of its painter for each of a surface's thousands of facets."""

import re
from itertools import groupby

import numpy as np

_FACET = re.compile(
    r'(?P<clip><g clip-path="[^"]*">)<g fill="(?P<fill>#\w+)" fill-opacity="1" stroke="none" '
    r'(?P<transform>transform="[^"]*")[^<>]*>\s*<polygon [^<>]*points="(?P<points>(?:[^ "]+ ){4})" />\s*</g>\s*</g>\s*'
)
# Older versions of Qt write a polygon as a closed path.
_QUAD_AS_PATH = re.compile(r'<path (vector-effect="none" fill-rule="\w+") d="M(\S+) L(\S+) L(\S+) L(\S+) L\2"/>')
_FACETS = re.compile(f"(?:{_FACET.pattern}){{8,}}")


def _joined(found: re.Match[str]) -> str:
    groups = []
    for (clip, transform), alike in groupby(_FACET.finditer(found[0]), lambda facet: facet.group("clip", "transform")):
        fills, points = zip(*(facet.group("fill", "points") for facet in alike), strict=True)
        # In twentieths of a unit, and from corner to corner, the numbers are short.
        corners = np.rint(20 * np.array("".join(points).replace(",", " ").split(), float)).astype(int)
        moves = np.diff(corners.reshape(-1, 4, 2), axis=1, prepend=0).reshape(-1, 8).tolist()
        paths = (
            f'<path fill="{fill}" d="m{" ".join(map(str, each)).replace(" -", "-")}z"/>\n'
            for fill, each in zip(fills, moves, strict=True)
        )
        groups.append(f'{clip}<g stroke="none" {transform[:-1]} scale(0.05)">\n{"".join(paths)}</g></g>\n')
    return "".join(groups)


def compacted(svg: bytes) -> bytes:
    text = _QUAD_AS_PATH.sub(r'<polygon \1 points="\2 \3 \4 \5 " />', svg.decode())
    return _FACETS.sub(_joined, text).encode()
