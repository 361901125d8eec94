#!/usr/bin/env python3
"""Measures the cores' energy at gate level, fits their `[energy]` tables, and checks those.

cores.tsv has a row for each core and program: its cycles and its nanojoules from reset to exit,
and how many of those are the clock's.
"""

import argparse
import csv
import json
import re
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).parent
TABLE, KERNELS = HERE / "cores.tsv", HERE / "kernels.c"
# The kernels take these in turn.
BUILDS = [("rv32im", "-O2"), ("rv32imc", "-Os"), ("rv32imc", "-O2"), ("rv32im", "-Os")]
HELD_OUT_FROM = "md5_rounds"
CORPUS = [
    "kernel-aes-rv32im-O2",
    "kernel-ascon-rv32imc-Os",
    "kernel-crc32-rv32im-O2",
    "kernel-interp-rv32imc-O2",
    "kernel-matmul-rv32im-O2",
    "stream-rv32im-1",
    "micro-alu",
    "micro-shift",
    "micro-load",
    "micro-store",
    "micro-mul",
    "micro-jal",
    "micro-branch_taken",
]
# The keys in each entry get one value.
TERMS = [
    ["cycle_pj"],
    ["register_read_pj"],
    ["negative_constant_pj"],
    *(
        [f"class_pj.{it}"]
        for it in [
            "alu",
            "shift",
            "load",
            "store",
            "branch",
            "jump",
            "mul",
            "mulh",
            "div",
        ]
    ),
    [f'mnemonic_pj."{it}"' for it in ("xor", "or", "c.xor", "c.or")],
    ["stall_pj.taken_branch"],
]
MEDIAN_LIMIT, ANY_LIMIT = 3, 10
# The limits are what this label promises.
CHECKED = "checked against gate-level simulation"

Row = dict[str, str]


def output(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def kernels() -> list[str]:
    return re.findall(r"^KEPT u32 (\w+)\(void\)", KERNELS.read_text(), re.MULTILINE)


def is_held_out(name: str) -> bool:
    return name in kernels()[kernels().index(HELD_OUT_FROM) :]


def program(name: str, corpus: Path, folder: Path) -> Path:
    if name in CORPUS:
        return corpus / "elf" / f"{name}.elf"
    elf, common = folder / f"{name}.elf", corpus / "src" / "common"
    architecture, level = BUILDS[kernels().index(name) % len(BUILDS)]
    flags = f"""-march={architecture}_zicsr_zifencei -mabi=ilp32 {level} -DKERNEL={name}
        -nostdlib -ffreestanding -fno-strict-aliasing -fno-tree-loop-distribute-patterns
        -mstrict-align -ffunction-sections -Wl,-n,--gc-sections,--no-warn-rwx-segments"""
    files = [common / "start.S", KERNELS, common / "support.c"]
    places: list[str | Path] = ["-I", common, "-T", common / "link.ld", "-o", elf]
    if not elf.exists():
        output("riscv64-unknown-elf-gcc", *flags.split(), *places, *files)
    return elf


def recorded() -> list[Row]:
    return list(csv.DictReader(TABLE.read_text().splitlines(), delimiter="\t"))


def estimate(
    coresweep: str, core: str | Path, elf: Path, row: Row
) -> tuple[float, str]:
    """The core's nanojoules, and their label."""
    report = json.loads(output(coresweep, "run", elf, "--core", core, "--json"))
    # The RTL counts the few cycles after reset too.
    if abs(report["cycles"] - int(row["cycles"])) > 10:
        sys.exit(f"{elf.stem} is not the program that was measured on {row['core']}")
    return report["energy"]["core"], report["energy_basis"]["core"]["trust"]


def measure(arguments: argparse.Namespace, folder: Path) -> None:
    """Prints the rows of one core."""
    names = kernels() + CORPUS
    elves = [f"--elf={program(it, arguments.corpus, folder)}" for it in names]
    lines = output(arguments.flow, arguments.verilog, "--top", "core", *elves)
    for it in map(json.loads, lines.splitlines()):
        figures = (it[key] for key in ("program", "cycles", "nj", "clock_nj"))
        print(arguments.core, *figures, sep="\t")


def least_squares(rows: list[list[float]], least: list[float]) -> list[float]:
    """The weights, none below `least`, that bring each row's sum nearest to 1."""
    columns = list(zip(*rows))
    products = [[sum(x * y for x, y in zip(a, b)) for b in columns] for a in columns]
    weights = least.copy()
    for _ in range(50_000):
        for at, column in enumerate(columns):
            slope = sum(p * w for p, w in zip(products[at], weights)) - sum(column)
            weights[at] = max(least[at], weights[at] - slope / products[at][at])
    return weights


def fit(arguments: argparse.Namespace, folder: Path) -> None:
    """Prints one core's keys. A term's count is the energy of a core in which only it costs."""
    own = [it for it in recorded() if it["core"] == arguments.core]
    fitted = [it for it in own if not is_held_out(it["program"])]
    shares: list[list[float]] = [[] for _ in fitted]
    for term in TERMS:
        keys = [f"{key} = {int(it == term)}" for it in TERMS for key in it]
        head = ["format = 1", f'extends = "{arguments.core}"', "[energy]"]
        (folder / "term.toml").write_text("\n".join(head + keys))
        for row, share in zip(fitted, shares):
            elf = program(row["program"], arguments.corpus, folder)
            nj, _ = estimate(arguments.coresweep, folder / "term.toml", elf, row)
            share.append(nj / float(row["nj"]))
    # A cycle in which the core only waits still costs its clock.
    clock_pj = 1000 * float(own[0]["clock_nj"]) / int(own[0]["cycles"])
    least = [clock_pj if term == ["cycle_pj"] else 0.0 for term in TERMS]
    tables: dict[str, list[str]] = {}
    for term, weight in zip(TERMS, least_squares(shares, least)):
        for table, _, key in (it.partition(".") for it in term):
            entry = f"{key} = {weight:.1f}" if key else f"{weight:.1f}"
            tables.setdefault(table, []).append(entry)
    for table, entries in tables.items():
        text = ", ".join(entries)
        print(table, "=", f"{{ {text} }}" if "=" in text else text)


def check(arguments: argparse.Namespace, folder: Path) -> None:
    """Prints the errors, and fails if those of the held-out programs pass the limits."""
    errors: dict[tuple[bool, str], list[float]] = {}
    for row in recorded():
        elf = program(row["program"], arguments.corpus, folder)
        ours, label = estimate(arguments.coresweep, row["core"], elf, row)
        for core in (row["core"], f"all that are {label}"):
            group = errors.setdefault((is_held_out(row["program"]), core), [])
            group.append(abs(100 * (ours / float(row["nj"]) - 1)))
    for (held_out, core), group in sorted(errors.items()):
        figures = f"median {statistics.median(group):.1f}%, worst {max(group):.1f}%"
        print(f"{core}, {len(group)} {'held out' if held_out else 'fitted'}: {figures}")
    unseen = errors[True, f"all that are {CHECKED}"]
    if statistics.median(unseen) > MEDIAN_LIMIT or max(unseen) > ANY_LIMIT:
        sys.exit(f"past a median of {MEDIAN_LIMIT}%, or {ANY_LIMIT}% on one")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="the folder of the RTL corpus")
    parser.add_argument("--coresweep", default="coresweep", help="the binary")
    commands = parser.add_subparsers(required=True)
    for action, names in (
        (measure, ["core", "flow", "verilog"]),
        (fit, ["core"]),
        (check, []),
    ):
        command = commands.add_parser(action.__name__, help=action.__doc__)
        command.set_defaults(action=action)
        for name in names:
            command.add_argument(name)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        arguments.action(arguments, Path(folder))


if __name__ == "__main__":
    main()
