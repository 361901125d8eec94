#!/usr/bin/env python3
"""Compare `coresweep area` with synthesis of `coresweep emit verilog`, and print area.tsv.

The reference is the `synth-area` flow: Yosys and ABC to Nangate 45 nm, and to Xilinx 7-series.
The exit status is 1 if the errors pass the limits that docs/validation/area.md states, or if the
table given to --check is out of date.
"""

import argparse
import csv
import hashlib
import json
import re
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

# Besides every shipped extension at its defaults, and each description in datapaths/.
# Those in its folder held-out/ took no part in calibration.
OTHER_PARAMETERS = [
    "chimera-cr:rounds_per_cycle=3",
    "example-mac:bits=32,stages=2",
    "example-saturate:lane_bits=16",
    "example-crc32:bits_per_cycle=1",
]
DATAPATHS = Path(__file__).parent / "datapaths"
FIGURES = ["ge", "delay_ps", "luts", "flip_flops"]
MEDIAN_LIMITS = {"ge": 10, "delay_ps": 8, "luts": 20}
LARGE_GE, LARGE_LIMIT, ANY_LIMIT = 2000, 15, 60
# How far below synthesis a delay may be, in percent.
LOW_DELAY_LIMIT = 15
# --check synthesises only these: one with state, one with an adder and one with a table.
SPOT_CHECKS = ["example-crc32", "zba", "zkne"]
# How far another version of Yosys may move an area, in percent.
NOISE = 5

COLUMNS = [
    "design",
    *(f"{name}{kind}" for name in FIGURES for kind in ("", "_synthesised", "_error")),
    "verilog",
]

Figures = dict[str, int]
Row = dict[str, str]


def output(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def estimated(coresweep: str, design: str) -> Figures:
    report = json.loads(output(coresweep, "area", "--ext", design, "--json"))
    report["ge"] = 1000 * report["extension_kge"]
    return {figure: round(report[figure]) for figure in FIGURES}


def synthesised_module(flow: Path, source: Path, module: str) -> Figures:
    result = source.with_suffix(f".{module}.json")
    if not result.exists():
        result.write_text(output(flow, "--fpga", "--top", module, source))
    report = json.loads(result.read_text())
    report.update(luts=report["fpga"]["luts"], flip_flops=report["ff_count"])
    return {figure: round(report[figure]) for figure in FIGURES}


def synthesised(flow: Path, verilog: str, source: Path) -> Figures:
    """An extension that requires another gives several modules, which stand side by side."""
    source.write_text(verilog)
    names = re.findall(r"^module (\w+)", verilog, re.MULTILINE)
    modules = [synthesised_module(flow, source, name) for name in names]
    totals = {figure: sum(it[figure] for it in modules) for figure in FIGURES}
    return totals | {"delay_ps": max(it["delay_ps"] for it in modules)}


def percent(ours: float, reference: float) -> float:
    return 0 if ours == reference else 100 * (ours / max(reference, 1) - 1)


def usual_designs(coresweep: str) -> list[str]:
    shipped = json.loads(output(coresweep, "list", "extensions", "--json"))
    designs = sorted([it["name"] for it in shipped] + OTHER_PARAMETERS)
    return designs + sorted(str(path) for path in DATAPATHS.rglob("*.isa"))


def read_table(table: Path | None) -> dict[str, Row]:
    lines = table.read_text().splitlines() if table else []
    return {row["design"]: row for row in csv.DictReader(lines, delimiter="\t")}


def reference_of(row: Row) -> Figures:
    return {figure: int(row[f"{figure}_synthesised"]) for figure in FIGURES}


def row_of(name: str, ours: Figures, reference: Figures, key: str) -> Row:
    cells = [name]
    for figure in FIGURES:
        error = percent(ours[figure], reference[figure])
        cells += [str(ours[figure]), str(reference[figure]), f"{error:+.1f}%"]
    return dict(zip(COLUMNS, [*cells, key]))


def error_of(row: Row, figure: str) -> float:
    return abs(percent(int(row[figure]), reference_of(row)[figure]))


def past_the_limits(rows: list[Row]) -> list[str]:
    faults = []
    for row in rows:
        limit = LARGE_LIMIT if reference_of(row)["ge"] > LARGE_GE else ANY_LIMIT
        if error_of(row, "ge") > limit:
            faults.append(f"{row['design']}: the error in area is past {limit}%")
        delays = int(row["delay_ps"]), reference_of(row)["delay_ps"]
        if percent(*delays) < -LOW_DELAY_LIMIT:
            faults.append(f"{row['design']}: the delay is over {LOW_DELAY_LIMIT}% low")
    for figure, limit in MEDIAN_LIMITS.items():
        errors = [error_of(row, figure) for row in rows]
        median, worst = statistics.median(errors), max(errors)
        print(
            f"{figure}: median error {median:.1f}%, worst {worst:.1f}%", file=sys.stderr
        )
        if median > limit:
            faults.append(f"{figure}: the median error is past {limit}%")
    return faults


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("flow", type=Path, help="the synth-area script")
    parser.add_argument("designs", nargs="*", help="as for --ext")
    parser.add_argument("--coresweep", default="coresweep", help="the binary")
    parser.add_argument(
        "--keep", type=Path, help="a folder that keeps results between runs"
    )
    earlier = parser.add_mutually_exclusive_group()
    earlier.add_argument(
        "--reuse",
        type=Path,
        help="an earlier table, to spare designs whose Verilog is unchanged",
    )
    earlier.add_argument(
        "--check",
        type=Path,
        help="a table that must be up to date; only a few designs are synthesised",
    )
    return parser.parse_args()


def compare(arguments: argparse.Namespace, folder: Path) -> list[str]:
    """Prints the table, and returns what is wrong."""
    earlier = read_table(arguments.check or arguments.reuse)
    print(*COLUMNS, sep="\t")
    rows, faults = [], []
    for design in arguments.designs or usual_designs(arguments.coresweep):
        ours = estimated(arguments.coresweep, design)
        if ours["ge"] == 0:
            continue
        verilog = output(arguments.coresweep, "emit", "verilog", "--ext", design)
        key = hashlib.sha256(verilog.encode()).hexdigest()[:16]
        name, source = Path(design).name, folder / f"{key}.v"
        recorded = earlier.pop(name, None)
        if recorded and recorded["verilog"] == key:
            reference = reference_of(recorded)
        elif arguments.check:
            faults.append(f"{name}: no synthesis of its present Verilog is recorded")
            continue
        else:
            reference = synthesised(arguments.flow, verilog, source)
        row = row_of(name, ours, reference, key)
        print(*row.values(), sep="\t", flush=True)
        rows.append(row)
        if arguments.check and row != recorded:
            faults.append(f"{name}: the recorded estimates are stale")
        if arguments.check and name in SPOT_CHECKS:
            area = synthesised(arguments.flow, verilog, source)["ge"]
            if abs(percent(area, reference["ge"])) > NOISE:
                faults.append(f"{name}: synthesis gives {area} GE, unlike the record")
    if arguments.check and not arguments.designs:
        faults += [f"{name}: recorded, but no longer a design" for name in earlier]
    return faults + (past_the_limits(rows) if rows else ["nothing was compared"])


def main() -> int:
    arguments = parse_arguments()
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        faults = compare(arguments, folder)
    for fault in faults:
        print(fault, file=sys.stderr)
    if faults and arguments.check:
        print("--reuse in place of --check prints a fresh table", file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
