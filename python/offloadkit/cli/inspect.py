"""Lists, extracts and compares the device images in binaries."""

import argparse
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from offloadkit.cli.json_output import add_json_option, json_output
from offloadkit.debug.image_comparison import Difference, compare
from offloadkit.debug.images import RESOURCES, Image, extract, inspect
from offloadkit.report.style import count


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "binary", type=Path, metavar="BINARY", help="an object, archive, library or program"
    )
    parser.add_argument("--extract", type=Path, metavar="DIR", help="write each image into DIR")
    parser.add_argument(
        "--compare",
        type=Path,
        metavar="OTHER",
        help="show how the images of OTHER differ; the exit status is 1 if they do",
    )
    add_json_option(parser)


def run(arguments: argparse.Namespace) -> int:
    with json_output(arguments.json) as write_json:
        images = inspect(arguments.binary)
        document: dict[str, object] = {"images": [asdict(image) for image in images]}
        differences: Sequence[Difference] = ()
        if arguments.compare:
            differences = compare(images, inspect(arguments.compare))
            document["differences"] = [asdict(difference) for difference in differences]
            _print_differences(differences, arguments.binary, arguments.compare)
        else:
            _print_images(images, arguments.binary)
        if arguments.extract:
            files = extract(arguments.binary, arguments.extract)
            document["extracted"] = [str(file.absolute()) for file in files]
            print(f"Wrote {count(len(files), 'image')} into {arguments.extract}")
        write_json(document)
    return 1 if differences else 0


def _print_images(images: Sequence[Image], binary: Path) -> None:
    print(f"{binary}: {count(len(images), 'device image')}")
    for index, image in enumerate(images):
        contents = count(len(image.kernels), "kernel")
        if image.not_checked:
            contents = f"not checked: {image.not_checked}"
        place = f" in {image.member}" if image.member else ""
        print(f"[{index}] {image.kind}{place}, {image.size:,} bytes, {contents}")
        # Names come last, since those of lambdas can fill a line.
        columns = [
            column
            for column in RESOURCES
            if any(getattr(kernel, column) is not None for kernel in image.kernels)
        ]
        if columns:
            print("   ", *(column.replace("_", " ") for column in columns), "kernel", sep="  ")
        for kernel in image.kernels:
            cells = (_cell(getattr(kernel, column)).rjust(len(column)) for column in columns)
            print("   ", *cells, kernel.demangled, sep="  ")


def _print_differences(differences: Sequence[Difference], first: Path, second: Path) -> None:
    print(f"{first} -> {second}: {count(len(differences), 'difference')} in the device images")
    kind = None
    for difference in differences:
        if difference.kind != kind:
            print(kind := difference.kind)
        change = f"{_cell(difference.first)} -> {_cell(difference.second)}"
        change = f"{difference.aspect.replace('_', ' ')} {change}"
        if difference.aspect == "bytes":
            change = "other bytes, with the same size, kernels and resources"
        elif difference.aspect in ("images", "kernel") and not difference.second:
            change = f"only in {first}"
        elif difference.aspect in ("images", "kernel") and not difference.first:
            change = f"only in {second}"
        print(f"  {difference.kernel}: {change}" if difference.kernel else f"  {change}")


def _cell(value: int | str | None) -> str:
    return "?" if value is None else str(value)
