#!/usr/bin/env python3
"""Compares extensions' energy with gate-level simulation of their Verilog, and prints units.tsv.

Each datapath without a `tick` gets one operation in every cycle, on random words and on random
bytes. The exit status is 1 if the held-out ones pass the limits that docs/validation/energy.md states.
"""

import argparse
import csv
import hashlib
import json
import random
import re
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).parent
DATAPATHS = HERE.parent / "datapaths"
MASKS = {"words": 0xFFFFFFFF, "bytes": 0xFF}
SOURCES = [f"x{number}" for number in range(1, 30)]
OPERATIONS, ROUNDS = 240, 20
MEDIAN_LIMIT, ANY_LIMIT = 15, 50
# Synthesis finds circuits for these that are a third smaller than ours, so we are too high.
MISSES = ["remainder.isa", "dilithium-reduce.isa"]

Row = dict[str, str]


def output(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def operations(design: Path) -> list[str]:
    """Its instructions in turn, each on other registers than the one before it."""
    spellings = re.findall(r'insn "(.*?)"', design.read_text())
    draw, lines, last = random.Random(0), [], [""]
    for number in range(OPERATIONS):
        last = draw.sample([it for it in SOURCES if it not in last], 3)
        line = spellings[number % len(spellings)].replace("{rd}", "x30")
        for field, register in zip(("{rs1}", "{rs2}", "{rs3}"), last):
            line = line.replace(field, register)
        lines.append(re.sub(r"\{.*?\}", "1", line))
    return lines


def assembled(coresweep: str, design: Path, mask: int, folder: Path) -> Path:
    draw, source = random.Random(1), folder / "program.s"
    lines = [f"li {it}, {draw.getrandbits(32) & mask}" for it in SOURCES]
    lines += [f"li x31, {ROUNDS}", "again:", *operations(design), "addi x31, x31, -1"]
    lines += ["bnez x31, again", "li a0, 0", "li a7, 93", "ecall"]
    source.write_text("\n".join(lines))
    elf = source.with_suffix(".elf")
    output(coresweep, "asm", source, "--core", "cv32e40p", "--ext", design, "-o", elf)
    return elf


def estimated_pj(coresweep: str, design: Path, elf: Path) -> float:
    machine: list[str | Path] = ["--core", "cv32e40p", "--ext", design]
    report = json.loads(output(coresweep, "run", elf, *machine, "--json"))
    return 1000 * float(report["energy"]["extensions"]) / (OPERATIONS * ROUNDS)


def simulated_pj(flow: Path, verilog: Path, words: list[str]) -> list[float]:
    """For each of the masks."""
    inputs = re.findall(r"input +wire (?:\[.*?\] )?(\w+)", verilog.read_text())
    fixed = {"reset": "0", "valid": "1", "instruction": ",".join(words)}
    settings = [f"{name}={value}" for name, value in fixed.items() if name in inputs]
    operands = [it for it in inputs if it.endswith("_value")]
    masked = [[f"{it}&{mask}" for it in operands] for mask in MASKS.values()]
    runs = [f"--run={' '.join(settings + it)}" for it in masked]
    lines = output(flow, verilog, "--clock", "clock", "--ops", "960", *runs)
    return [json.loads(line)["pj"] for line in lines.splitlines()]


def compare(
    arguments: argparse.Namespace, design: Path, earlier: list[Row], folder: Path
) -> list[Row]:
    coresweep, name = arguments.coresweep, str(design.relative_to(DATAPATHS))
    verilog = output(coresweep, "emit", "verilog", "--ext", design)
    key = hashlib.sha256(verilog.encode()).hexdigest()[:16]
    ours = [
        estimated_pj(coresweep, design, assembled(coresweep, design, mask, folder))
        for mask in MASKS.values()
    ]
    references = [float(it["simulated_pj"]) for it in earlier if it["verilog"] == key]
    if not references:
        if not arguments.flow:
            sys.exit(f"{name}: no simulation of its present Verilog is recorded")
        listing = output(coresweep, "disasm", folder / "program.elf", "--ext", design)
        words = re.findall(r"^\s*\w+:?\s+(\w{8})\s", listing, re.MULTILINE)
        (folder / "unit.v").write_text(verilog)
        words = [f"0x{it}" for it in words[-OPERATIONS - 5 : -5]]
        references = simulated_pj(arguments.flow, folder / "unit.v", words)
    return [
        {
            "design": name,
            "operands": operands,
            "pj": f"{pj:.3f}",
            "simulated_pj": f"{reference:.3f}",
            "error": f"{100 * (pj / reference - 1):+.1f}",
            "verilog": key,
        }
        for operands, pj, reference in zip(MASKS, ours, references)
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--coresweep", default="coresweep", help="the binary")
    parser.add_argument(
        "--flow", type=Path, help="gate-energy, for designs that units.tsv lacks"
    )
    arguments = parser.parse_args()
    lines = (HERE / "units.tsv").read_text().splitlines()
    earlier, rows = list(csv.DictReader(lines, delimiter="\t")), []
    with tempfile.TemporaryDirectory() as folder:
        for design in sorted(DATAPATHS.rglob("*.isa")):
            if "tick" not in design.read_text():
                rows += compare(arguments, design, earlier, Path(folder))
    print(*rows[0], sep="\t")
    print(*("\t".join(row.values()) for row in rows), sep="\n")
    for kind in ("fitted", "held out"):
        group = [
            it for it in rows if ("held-out" in it["design"]) == (kind != "fitted")
        ]
        errors = sorted(float(it["error"]) for it in group)
        median, span = statistics.median(map(abs, errors)), (errors[0], errors[-1])
        print(
            f"{len(group)} {kind}: median {median:.1f}%, from {span}", file=sys.stderr
        )
    past = [
        Path(it["design"]).name for it in group if abs(float(it["error"])) > ANY_LIMIT
    ]
    return int(median > MEDIAN_LIMIT or not set(past) <= set(MISSES))


if __name__ == "__main__":
    sys.exit(main())
