"""`offloadkit cache`: shows the cache's statistics, prunes it or clears it."""

import argparse

from offloadkit import _core
from offloadkit.cli.json_output import add_json_option, json_output
from offloadkit.errors import UsageError
from offloadkit.report.style import count, duration, size
from offloadkit.sharing.stores import public_name

_FIELDS = ("size", "limit", "files", "stages_run", "stages_reused", "saved_seconds")
_SHARED_FIELDS = ("fetched", "missed", "sent", "bytes_fetched", "bytes_sent", "saved_seconds")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "action",
        nargs="?",
        choices=("stats", "prune", "clear"),
        default="stats",
        help="prune evicts the least recently used entries, and clear all (default: stats)",
    )
    parser.add_argument(
        "--size", help="how much prune leaves, as in 500M or 2G (default: the cache's limit)"
    )
    parser.add_argument("--carry", type=int, help=argparse.SUPPRESS)
    add_json_option(parser)


def run(arguments: argparse.Namespace) -> int:
    if arguments.carry is not None:
        from offloadkit.sharing.carrier import carry

        carry(arguments.carry)
    if arguments.size is not None and arguments.action != "prune":
        raise UsageError("--size goes with prune; write `offloadkit cache prune --size SIZE`")
    with json_output(arguments.json) as write_json:
        statistics = _core.cache_statistics()
        if arguments.action != "stats":
            wanted = "0" if arguments.action == "clear" else arguments.size
            _core.prune_cache(None if wanted is None else _core.parse_size(wanted))
            before, statistics = statistics, _core.cache_statistics()
            print(f"freed   {size(max(before.size - statistics.size, 0))}")
        _print_statistics(statistics)
        shared = _show_shared(statistics.shared)
        fields = {name: getattr(statistics, name) for name in _FIELDS}
        write_json({"folder": str(statistics.folder), **fields, "shared": shared})
    return 0


def _print_statistics(cache: _core.CacheStatistics) -> None:
    stages = cache.stages_run + cache.stages_reused
    share = f" ({cache.stages_reused / stages:.0%})" if stages else ""
    print(f"folder  {cache.folder}")
    print(f"size    {size(cache.size)} of {size(cache.limit)}, in {count(cache.files, 'file')}")
    print(f"stages  {cache.stages_run:,} run, {cache.stages_reused:,} reused{share}")
    print(f"saved   {duration(cache.saved_seconds)}")


def _show_shared(done: _core.SharedStatistics) -> dict[str, object] | None:
    """Prints the shared store's part, and gives it for the JSON; nothing if there is no store."""
    store, read_only = _core.shared_store()
    if not store:
        return None
    name, trouble = public_name(store), _core.check_shared_store()
    print(f"shared  {name}{', read-only' * read_only}: {trouble or 'it answers'}")
    print(
        f"        {done.fetched:,} fetched ({size(done.bytes_fetched)}), {done.missed:,} missed, "
        f"{done.sent:,} sent ({size(done.bytes_sent)}); saved {duration(done.saved_seconds)}"
    )
    fields = {field: getattr(done, field) for field in _SHARED_FIELDS}
    return {"store": name, "read_only": read_only, "trouble": trouble or None, **fields}
