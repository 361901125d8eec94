#!/usr/bin/env python3
"""Compare `coresweep area` with synthesis of `coresweep emit verilog`, and print area.tsv.

The reference is the `synth-area` flow: Yosys and ABC to Nangate 45 nm, and to Xilinx 7-series.
The exit status is 1 if the errors pass the limits that docs/area.md states.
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
OTHER_PARAMETERS = [
    "chimera-cr:rounds_per_cycle=3",
    "example-mac:bits=32,stages=2",
    "example-saturate:lane_bits=16",
    "example-crc32:bits_per_cycle=1",
]
DATAPATHS = Path(__file__).parent / "datapaths"
FIGURES = ["ge", "delay_ps", "luts", "flip_flops"]
MEDIAN_LIMITS = {"ge": 10, "delay_ps": 20, "luts": 20}
LARGE_GE, LARGE_LIMIT, ANY_LIMIT = 2000, 15, 60

Figures = dict[str, float]


def output(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def estimated(coresweep: str, design: str) -> Figures:
    report = json.loads(output(coresweep, "area", "--ext", design, "--json"))
    report["ge"] = 1000 * report["extension_kge"]
    return {figure: report[figure] for figure in FIGURES}


def synthesised_module(flow: Path, source: Path, module: str) -> Figures:
    result = source.with_suffix(f".{module}.json")
    if not result.exists():
        result.write_text(output(flow, "--fpga", "--top", module, source))
    report = json.loads(result.read_text())
    report.update(luts=report["fpga"]["luts"], flip_flops=report["ff_count"])
    return {figure: report[figure] for figure in FIGURES}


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
    return designs + sorted(str(path) for path in DATAPATHS.glob("*.isa"))


def recorded(table: Path) -> dict[str, Figures]:
    """The large designs of an earlier table, by the hash of their Verilog."""
    rows = csv.DictReader(table.read_text().splitlines(), delimiter="\t")
    return {
        row["verilog"]: {it: float(row[f"{it}_synthesised"]) for it in FIGURES}
        for row in rows
        if float(row["ge_synthesised"]) > LARGE_GE
    }


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("flow", type=Path, help="the synth-area script")
    parser.add_argument("designs", nargs="*", help="as for --ext")
    parser.add_argument("--coresweep", default="coresweep", help="the binary")
    parser.add_argument(
        "--keep", type=Path, help="a folder that keeps results between runs"
    )
    parser.add_argument(
        "--reuse",
        type=Path,
        help="an earlier table, to spare large designs whose Verilog is unchanged",
    )
    return parser.parse_args()


def main() -> int:
    arguments = parse_arguments()
    known = recorded(arguments.reuse) if arguments.reuse else {}
    columns = [
        f"{name}{kind}" for name in FIGURES for kind in ("", "_synthesised", "_error")
    ]
    print("design", *columns, "verilog", sep="\t")
    errors: dict[str, list[float]] = {figure: [] for figure in FIGURES}
    faults = []
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        for design in arguments.designs or usual_designs(arguments.coresweep):
            ours = estimated(arguments.coresweep, design)
            if ours["ge"] == 0:
                continue
            verilog = output(arguments.coresweep, "emit", "verilog", "--ext", design)
            key = hashlib.sha256(verilog.encode()).hexdigest()[:16]
            source = folder / f"{key}.v"
            reference = known.get(key) or synthesised(arguments.flow, verilog, source)
            cells = []
            for figure in FIGURES:
                error = percent(ours[figure], reference[figure])
                errors[figure].append(abs(error))
                cells += [
                    f"{ours[figure]:.0f}",
                    f"{reference[figure]:.0f}",
                    f"{error:+.1f}%",
                ]
            print(Path(design).name, *cells, key, sep="\t", flush=True)
            if errors["ge"][-1] > (
                LARGE_LIMIT if reference["ge"] > LARGE_GE else ANY_LIMIT
            ):
                faults.append(f"the area of {design}")

    for figure, limit in MEDIAN_LIMITS.items():
        median, worst = statistics.median(errors[figure]), max(errors[figure])
        print(
            f"{figure}: median error {median:.1f}%, worst {worst:.1f}%", file=sys.stderr
        )
        if median > limit:
            faults.append(f"the median of {figure}")
    if faults:
        print("past the limit:", ", ".join(faults), file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
