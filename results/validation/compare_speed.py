#!/usr/bin/env python3
"""Compare coresweep's speed with QEMU's and Verilator's, and print the tables of docs/validation/performance.md.

Commands take turns, and each figure is a ratio of median times from the same series.
"""

import argparse
import os
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
SOURCES = HERE / "speed"
PROGRAMS = ["ascon", "keccak", "branchy", "memory", "sha256"]
PROGRAMS += ["misaligned", "calls", "flat", "coremark", "library", "tiny"]

FREESTANDING = shlex.split("""-O2 -ffreestanding -fno-tree-loop-distribute-patterns -fno-stack-protector
    -static -nostdlib -Wl,--build-id=none""")
COREMARK = shlex.split(
    """-DHAS_FLOAT=0 -DFLAGS_STR='""' -DMAIN_HAS_NOARGC=1 -Dsize_t=__SIZE_TYPE__"""
)
CACHED = [
    "--set=memory.instruction_cache.bytes=8192",
    "--set=memory.instruction_cache.ways=2",
    "--set=memory.data_cache.bytes=8192",
    "--set=memory.data_cache.ways=2",
    "--set=predictor.kind=bimodal",
]
WAITS = """
    "memory.data_wait" = { from = 0, to = 7 }
    "memory.fetch_wait" = { from = 0, to = 3 }
    """
SHAPES = """
    "memory.instruction_cache.bytes" = [8192]
    "memory.instruction_cache.ways" = [2]
    "memory.data_cache.bytes" = [2048, 4096, 8192, 16384]
    "memory.data_cache.ways" = [1, 2, 4, 8]
    "predictor.kind" = ["bimodal"]
    """


@dataclass
class Family:
    core: str
    qemu: str
    compiler: list[str]


RV32 = Family(
    "cv32e40p",
    "qemu-riscv32",
    shlex.split("riscv64-unknown-elf-gcc -march=rv32imc -mabi=ilp32"),
)
MIPS = Family(
    "mips1",
    "qemu-mipsel",
    shlex.split("""mipsel-linux-gnu-gcc -march=mips1 -mabi=32 -mfp32 -msoft-float -mno-abicalls -fno-pic
    -no-pie -G0"""),
)
# Debian's glibc is MIPS32r2, and it has none for RV32.
GLIBC = Family("m4k", "qemu-mipsel", shlex.split("mipsel-linux-gnu-gcc -O2 -static"))

Command = list[str | Path]


@dataclass
class Usage:
    cpu_seconds: float
    wall_seconds: float
    mebibytes: float
    output: bytes


def run(command: Command) -> Usage:
    start = time.perf_counter()
    with tempfile.TemporaryFile() as errors:
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=errors) as child:
            output = child.stdout.read() if child.stdout else b""
            _, status, used = os.wait4(child.pid, 0)
        if status != 0:
            errors.seek(0)
            sys.exit(f"{command} failed:\n{errors.read().decode()}")
    wall = time.perf_counter() - start
    return Usage(used.ru_utime + used.ru_stime, wall, used.ru_maxrss / 1024, output)


def series(commands: list[Command], runs: int) -> list[Usage]:
    """The median times and the most memory of each command."""
    rounds = [[run(command) for command in commands] for _ in range(runs)]
    return [
        Usage(
            statistics.median(it.cpu_seconds for it in usages),
            statistics.median(it.wall_seconds for it in usages),
            max(it.mebibytes for it in usages),
            usages[0].output,
        )
        for usages in zip(*rounds, strict=True)
    ]


@dataclass
class Bench:
    coresweep: Path
    folder: Path
    coremark: Path | None
    runs: int

    def coremark_files(self, iterations: int) -> Command:
        assert self.coremark
        folders = [f"-I{self.coremark}", f"-I{self.coremark / 'barebones'}"]
        return [
            *COREMARK,
            f"-DITERATIONS={iterations}",
            *folders,
            *self.coremark.glob("*.c"),
        ]

    def build(self, family: Family, name: str) -> Path:
        elf = self.folder / f"{family.core}-{name}.elf"
        more: Command = [] if family is GLIBC else [*FREESTANDING]
        more += [f"-I{HERE.parent.parent / 'workloads/runtime'}", SOURCES / f"{name}.c"]
        if not elf.exists():
            more += self.coremark_files(1000) if name == "coremark" else []
            run([*family.compiler, *more, "-o", elf])
        return elf

    def program(self, family: Family, name: str) -> list[float]:
        """Prints a row, and gives the ratios without and with caches."""
        elf = self.build(family, name)
        machine: Command = [elf, "--core", family.core]
        ours: Command = [self.coresweep, "run", "-q", *machine]
        commands: list[Command] = [[family.qemu, elf], ours, [*ours, *CACHED]]
        commands.append([self.coresweep, "profile", *machine])
        runs = self.runs * (10 if name == "tiny" else 1)
        qemu, plain, cached, profile = series(commands, runs)
        if not qemu.output == plain.output == cached.output:
            sys.exit(f"{elf.name} does not print what it prints under QEMU")
        ratios = [qemu.cpu_seconds / it.cpu_seconds for it in (plain, cached)]
        ratios.append(profile.cpu_seconds / plain.cpu_seconds)
        memory = max(it.mebibytes for it in (plain, cached, profile))
        cells = [family.core, name, *(f"{it:.2f}" for it in ratios), f"{memory:.0f}"]
        print(*cells, f"{plain.cpu_seconds * 1e3:.0f}", sep="\t", flush=True)
        return ratios[:2]

    def programs(self, only: list[str]) -> None:
        print("core\tprogram\tspeed/QEMU's\twith caches\tprofile/run\tMiB\tms")
        names = [it for it in PROGRAMS if it in only or not only]
        names = [it for it in names if it != "coremark" or self.coremark]
        for family in RV32, MIPS:
            ratios = [self.program(family, it) for it in names if it != "library"]
            if family is MIPS and "library" in names:
                ratios.append(self.program(GLIBC, "library"))
            means = [f"{statistics.geometric_mean(it):.2f}" for it in zip(*ratios)]
            print(family.core, "geometric mean", *means, sep="\t")

    def large(self, elf: Path) -> None:
        """Its exit status is a checksum."""
        ours: Command = [self.coresweep, "run", "-q", elf]
        commands: list[Command] = [
            [RV32.qemu, elf],
            ours,
            [*ours, "--engine=reference"],
        ]
        tolerant: list[Command] = [
            ["sh", "-c", '"$@"; true', "sh", *it] for it in commands
        ]
        qemu, native, reference = (it.cpu_seconds for it in series(tolerant, self.runs))
        print(f"speed / QEMU's\t{qemu / native:.2f}")
        print(f"speed / the reference engine's\t{reference / native:.2f}")

    def clocks(self) -> None:
        macros = ["NOTHING", 'READ="cycle"', 'READ="instret"', "PERIOD=1000"]
        commands: list[Command] = []
        for number, macro in enumerate(macros):
            elf = self.folder / f"clocked-{number}.elf"
            flags = [*FREESTANDING, "-march=rv32imc_zicsr", f"-D{macro}"]
            run([*RV32.compiler, *flags, SOURCES / "clocked.c", "-o", elf])
            commands.append([self.coresweep, "run", "-q", "--core", RV32.core, elf])
        plain, *others = series(commands, self.runs)
        for macro, usage in zip(macros[1:], others, strict=True):
            print(
                f"speed with {macro} / without\t{plain.cpu_seconds / usage.cpu_seconds:.2f}"
            )

    def study(self, cores: list[str], elf: Path, axes: str, jobs: int) -> Usage:
        """No point is in the store."""
        with tempfile.TemporaryDirectory() as out:
            study = Path(out) / "study.toml"
            study.write_text(
                f"format = 1\ncores = {cores}\nworkloads = ['{elf.resolve()}']\n[axes]\n{axes}"
            )
            return run([self.coresweep, "sweep", study, "--out", out, f"--jobs={jobs}"])

    def timings(self, only: list[str]) -> None:
        print("program\t64 timings / a run\t16 cache shapes / a run with caches")
        for name in only or ["keccak", "branchy", "coremark", "flat", "memory"]:
            elf = self.build(RV32, name)
            ours: Command = [self.coresweep, "run", "-q", "--core", RV32.core, elf]
            rounds = [
                (
                    self.study([RV32.core, "ibex"], elf, WAITS, 1).cpu_seconds
                    / run(ours).cpu_seconds,
                    self.study([RV32.core], elf, SHAPES, 1).cpu_seconds
                    / run([*ours, *CACHED]).cpu_seconds,
                )
                for _ in range(self.runs)
            ]
            print(
                name,
                *(f"{statistics.median(it):.1f}" for it in zip(*rounds)),
                sep="\t",
                flush=True,
            )

    def sweep(self, points: int, jobs: int) -> Usage:
        """Every point is another machine."""
        axes = f"""
            "memory.data_wait" = {{ from = 0, to = 9 }}
            "memory.fetch_wait" = {{ from = 0, to = 9 }}
            "clock.period_ps" = {{ from = 2001, to = {2000 + points // 100} }}
            """
        return self.study([RV32.core], self.build(RV32, "tiny"), axes, jobs)

    def sweep_round(self) -> tuple[float, float, float, float]:
        [qemu] = series([[RV32.qemu, self.build(RV32, "tiny")]], 50)
        one, two = self.sweep(10_000, 1), self.sweep(10_000, 2)
        # What the host gives two threads that share nothing.
        with ThreadPoolExecutor() as pool:
            halves = pool.map(self.sweep, [5_000] * 2, [1] * 2)
            apart = max(half.wall_seconds for half in halves)
        point = one.cpu_seconds / 10_000 / qemu.cpu_seconds
        alone = one.wall_seconds
        return point, alone / two.wall_seconds, alone / apart, two.wall_seconds

    def sweeps(self) -> None:
        rounds = [self.sweep_round() for _ in range(self.runs)]
        point, threads, processes, seconds = map(statistics.median, zip(*rounds))
        large = self.sweep(1_000_000, 2)
        print(f"a point of tiny / a QEMU run\t{point:.3f}")
        print(f"speed of two threads / one\t{threads:.2f}")
        print(f"speed of two processes / one\t{processes:.2f}")
        print(f"time of 1,000,000 points / 10,000\t{large.wall_seconds / seconds:.1f}")
        print(f"MiB for 1,000,000 points\t{large.mebibytes:.0f}")

    def verilator(self, rtl: Path) -> None:
        elf, common = self.folder / "bare-coremark.elf", rtl / "corpus/src/common"
        port: Command = [common / "start.S", HERE / "suites/coremark_port.c"]
        link: Command = ["-march=rv32imc_zicsr", "-T", common / "link.ld", "-o", elf]
        run([*RV32.compiler, *FREESTANDING, *port, *self.coremark_files(30), *link])
        for core in "cv32e40p", "ibex":
            ours: Command = [self.coresweep, "run", "-q", "--core", core, elf]
            theirs, own = series(
                [[rtl / "rtl-cycles", "--core", core, elf], ours], self.runs
            )
            if theirs.output != own.output:
                sys.exit(f"CoreMark on {core} does not take the cycles of the RTL")
            print(
                f"{core}\tspeed/Verilator's\t{theirs.cpu_seconds / own.cpu_seconds:.0f}"
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "what",
        choices=["programs", "large", "clocks", "timings", "sweeps", "verilator"],
    )
    parser.add_argument(
        "--coresweep", type=Path, default="coresweep", help="a release build"
    )
    parser.add_argument("--coremark", type=Path, help="CoreMark's sources")
    parser.add_argument(
        "--rtl", type=Path, help="the folder of rtl-cycles and its corpus"
    )
    parser.add_argument(
        "--elf", type=Path, help="an RV32 program of much code that runs little"
    )
    parser.add_argument("--only", action="append", default=[], metavar="PROGRAM")
    parser.add_argument("--runs", type=int, default=9)
    parser.add_argument(
        "--keep", type=Path, help="a folder to keep the built programs in"
    )
    arguments = parser.parse_args()
    if arguments.what == "verilator" and not (arguments.rtl and arguments.coremark):
        parser.error("verilator needs --rtl and --coremark")
    if arguments.what == "large" and not arguments.elf:
        parser.error("large needs --elf")
    if arguments.what == "timings" and not (arguments.coremark or arguments.only):
        parser.error("timings needs --coremark or --only")
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.keep or Path(scratch)
        folder.mkdir(exist_ok=True)
        bench = Bench(arguments.coresweep, folder, arguments.coremark, arguments.runs)
        match arguments.what:
            case "programs":
                bench.programs(arguments.only)
            case "large":
                bench.large(arguments.elf)
            case "clocks":
                bench.clocks()
            case "timings":
                bench.timings(arguments.only)
            case "sweeps":
                bench.sweeps()
            case _:
                bench.verilator(arguments.rtl)


if __name__ == "__main__":
    main()
