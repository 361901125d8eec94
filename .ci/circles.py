"""Fails if modules of one crate use each other in a circle.

A module counts with all that is inside it. Its own parent is free to use: that is where it is declared.
"""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

Name = tuple[str, ...]
USE = re.compile(r"^\s*(?:pub\S* )?use ([^;]*);", re.MULTILINE)


def leaves(tree: str) -> Iterator[Name]:
    """The paths that one `use` names."""
    prefixes: list[Name] = [()]
    path: Name = ()
    for token in re.findall(r"\w+|[{},]", tree + ","):
        if token == "{":
            prefixes.append(prefixes[-1] + path)
        elif token not in ",}":
            path += (token,)
            continue
        elif path:
            yield prefixes[-1] + path
        if token == "}":
            prefixes.pop()
        path = ()


class Crate:
    def __init__(self, source: Path) -> None:
        self.texts: dict[Name, str] = {}
        for file in source.rglob("*.rs"):
            parts = file.relative_to(source).with_suffix("").parts
            if not {"tests", "main"} & set(parts):
                text = re.sub(r"//.*", "", file.read_text()).split("\nmod tests {")[0]
                self.texts[
                    tuple(part for part in parts if part not in ("mod", "lib"))
                ] = text

    def uses(self, module: Name) -> Iterator[Name]:
        text = self.texts[module]
        inline = re.findall(r"\b(?:crate|super)(?:::\w+)+", USE.sub("", text))
        for path in (
            leaf for tree in USE.findall(text) + inline for leaf in leaves(tree)
        ):
            rest = tuple(
                part for part in path if part not in ("crate", "self", "super")
            )
            if path[0] == "crate":
                yield rest
            elif path[0] in ("self", "super") or (*module, path[0]) in self.texts:
                yield module[: len(module) - path.count("super")] + rest

    def home(self, path: Name) -> Name:
        """The module that defines an item, through any that pass it on."""
        depth = max(n for n in range(len(path) + 1) if path[:n] in self.texts)
        passed_on = (
            it for it in self.uses(path[:depth]) if it[-1:] == path[depth:][:1]
        )
        origin = next((it for it in passed_on if it != path), None)
        return self.home(origin) if origin else path[:depth]

    def circle(self) -> list[str]:
        needs: defaultdict[str, set[str]] = defaultdict(set)
        for module in self.texts:
            for used in map(self.home, filter(None, self.uses(module))):
                fork = next(
                    (n for n, (a, b) in enumerate(zip(module, used)) if a != b), None
                )
                if fork is not None:
                    needs["::".join(module[: fork + 1])].add(
                        "::".join(used[: fork + 1])
                    )
        try:
            TopologicalSorter(needs).prepare()
        except CycleError as error:
            return list(reversed(error.args[1]))
        return []


def main() -> int:
    sources = sorted(Path(__file__).parent.parent.glob("crates/*/src"))
    circles = [
        (source, circle) for source in sources if (circle := Crate(source).circle())
    ]
    for source, circle in circles:
        print(f"{source.parent.name}: {' uses '.join(circle)}")
    return 1 if circles else 0


if __name__ == "__main__":
    sys.exit(main())
