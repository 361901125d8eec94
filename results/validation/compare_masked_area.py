#!/usr/bin/env python3
"""Set `coresweep area` beside the authors' syntheses of masked Ascon, and print the table.

The first three columns of masked-ascon-area.tsv are the figures of Mirigaldi, Paninforni, Martina
and Masera: `ascon_sweep.csv` in vlsi-lab/compact-yet-fast-ascon at commit c2bca87, from Design
Compiler in TSMC 65 nm at 1 GHz. The other columns are computed here. Nothing is fitted.

The exit status is 1 if the rank correlation is below what docs/validation/papers.md states.
"""

import argparse
import csv
import json
import statistics
import subprocess
import sys
from pathlib import Path

TABLE = Path(__file__).with_name("masked-ascon-area.tsv")
PUBLISHED = ["order", "parallel", "published_kge"]
LEAST_CORRELATION = 0.95


def estimated(coresweep: str, order: int, parallel: int) -> float:
    """As the authors built it: shares are recombined in each round, with guards up to order 2."""
    guards = str(order <= 2).lower()
    design = f"order={order},parallel={parallel},recombine=true,guards={guards}"
    command = [coresweep, "area", "--ext", f"masked-ascon:{design}", "--json"]
    report = json.loads(subprocess.check_output(command))
    # Their core has ports where ours has a register that stages a block.
    return round(float(report["extension_kge"] - report["staging_kge"]), 3)


def ranks(values: list[float]) -> list[float]:
    """Equal values share the mean of their places."""
    ordered = sorted(values)
    return [ordered.index(it) + (ordered.count(it) - 1) / 2 for it in values]


def rank_correlation(points: list[tuple[float, float]]) -> float:
    return statistics.correlation(*(ranks(list(side)) for side in zip(*points)))


def summary(points: list[tuple[float, float]]) -> str:
    errors = [100 * (ours / published - 1) for ours, published in points]
    return (
        f"{len(points)} points, median error {statistics.median(errors):+.1f}%, "
        f"from {min(errors):+.1f}% to {max(errors):+.1f}%, "
        f"rank correlation {rank_correlation(points):.3f}"
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--coresweep", default="coresweep", help="the binary")
    parser.add_argument(
        "--every",
        type=int,
        default=1,
        help="estimate every Nth point, and keep the rest",
    )
    arguments = parser.parse_args()

    rows = list(csv.DictReader(TABLE.read_text().splitlines(), delimiter="\t"))
    print(*PUBLISHED, "estimated_kge", "error", sep="\t")
    by_order: dict[int, list[tuple[float, float]]] = {}
    for number, row in enumerate(rows):
        order, published = int(row["order"]), float(row["published_kge"])
        if number % arguments.every == 0:
            ours = estimated(arguments.coresweep, order, int(row["parallel"]))
        else:
            ours = float(row["estimated_kge"])
        by_order.setdefault(order, []).append((ours, published))
        cells = [f"{ours:.3f}", f"{ours / published - 1:+.1%}"]
        print(*(row[name] for name in PUBLISHED), *cells, sep="\t", flush=True)

    for order, points in by_order.items():
        print(f"order {order}: {summary(points)}", file=sys.stderr)
    everything = [point for points in by_order.values() for point in points]
    print(f"all: {summary(everything)}", file=sys.stderr)
    return 1 if rank_correlation(everything) < LEAST_CORRELATION else 0


if __name__ == "__main__":
    sys.exit(main())
