"""Bisects the commits of a project or a compiler. `git bisect run` calls this module for a step."""

import contextlib
import os
import pickle
import sys
from dataclasses import dataclass, replace
from pathlib import Path

from offloadkit.debug.bisect.differences import differences
from offloadkit.debug.bisect.search import Finding, Inconclusive, Judge, Outcome
from offloadkit.debug.bisect.subject import Subject
from offloadkit.debug.bisect.worktree import git, worktree_of
from offloadkit.debug.processes import Processes
from offloadkit.errors import UsageError

_STATUSES = {"good": 0, "bad": 1, "skip": 125}
_ABORT = 128


@dataclass(frozen=True)
class History:
    """`compiler` is a path in the repository. Without one, the repository is the project's."""

    repository: Path
    good: str
    bad: str
    build_command: str | None = None
    compiler: Path | None = None


@dataclass(frozen=True)
class Checkout:
    worktree: Path
    subject: Subject
    build_command: str | None

    def attempt(self, commit: str, *, thoroughly: bool = False) -> Outcome:
        git(self.worktree, "checkout", "--force", "--detach", commit)
        if self.build_command:
            status, output = Processes().run(["sh", "-c", self.build_command], self.worktree)
            (log := self.worktree.with_name("build.log")).write_bytes(output)
            if status:
                return Outcome(obstacle=f"the build command ended with status {status}; see {log}")
        return self.subject.attempt_thoroughly() if thoroughly else self.subject.attempt()

    def title(self, commit: str) -> str:
        return git(self.worktree, "log", "-1", "--no-show-signature", "--format=%h %s", commit)


def bisect_commits(subject: Subject, history: History, signature: str | None) -> Finding:
    root = Path(git(history.repository, "rev-parse", "--show-toplevel"))
    good, bad = _commit(root, history.good), _commit(root, history.bad)
    if good == bad or git(root, "merge-base", good, bad, check=False) != good:
        raise UsageError(f"{history.good} is no ancestor of {history.bad}; give --good one that is")
    project = subject.folder.resolve()
    if not history.compiler and not project.is_relative_to(root):
        raise UsageError(f"the project is not in {root}; if that is a compiler, give --compiler")
    with worktree_of(root, bad) as worktree:
        print(f"Working in {worktree}", flush=True)
        subject = replace(subject, build_folder=worktree.with_name("cells"))
        if history.compiler:
            subject = replace(subject, toolchain=str(worktree / history.compiler))
        else:
            subject = replace(subject, folder=worktree / project.relative_to(root))
        checkout = Checkout(worktree, subject, history.build_command)
        title = checkout.title
        judge = Judge.of_bad_end(title(bad), checkout.attempt(bad), signature)
        judge.check_good_end(title(good), checkout.attempt(good))
        bad, good, skipped = _run(checkout, judge, good, bad)
        judge.confirm(title(bad), after := checkout.attempt(bad, thoroughly=True), "bad")
        judge.confirm(title(good), before := checkout.attempt(good, thoroughly=True), "good")
        changes = differences(before.stages, after.stages)
        return Finding(judge.failure, title(bad), title(good), [*map(title, skipped)], changes)


def _commit(repository: Path, name: str) -> str:
    ask = ("rev-parse", "--verify", "--end-of-options", f"{name.strip()}^{{commit}}")
    if commit := git(repository, *ask, check=False):
        return commit
    raise UsageError(f"{repository} has no commit {name!r}")


def _run(checkout: Checkout, judge: Judge, good: str, bad: str) -> tuple[str, str, list[str]]:
    """The first bad commit, the good one before it, and those between that were skipped."""
    worktree = checkout.worktree
    job = worktree.with_name("job.pickle")
    job.write_bytes(pickle.dumps((checkout, judge, Path.cwd())))
    git(worktree, "bisect", "start", "--no-checkout", bad, good, "--")
    if git(worktree, "rev-list", "--count", f"{good}..{bad}") != "1":
        step = [sys.executable, "-P", "-m", __name__, str(job)]
        git(worktree, "bisect", "run", *step, check=False, progress=True)
    bad = git(worktree, "rev-parse", "refs/bisect/bad")
    listing = ("rev-list", "--topo-order", "--boundary", bad, "--not", "--glob=refs/bisect/good-*")
    commits = git(worktree, *listing).split()
    between = [commit for commit in commits[1:] if not commit.startswith("-")]
    if not set(between) <= set(git(worktree, "rev-parse", "--glob=refs/bisect/skip-*").split()):
        raise Inconclusive("git bisect stopped before it had tried enough commits")
    parents = git(worktree, "rev-parse", f"{bad}^@").split()
    boundary = [commit[1:] for commit in commits if commit.startswith("-")]
    return bad, next((each for each in parents if each in boundary), boundary[0]), between[::-1]


def _step(job: Path) -> int:
    checkout, judge, cwd = pickle.loads(job.read_bytes())
    os.chdir(cwd)
    commit = git(checkout.worktree, "rev-parse", "BISECT_HEAD")
    return _STATUSES[judge(checkout.title(commit), checkout.attempt(commit))]


if __name__ == "__main__":
    # To git, the status 1 of an exception would mean "bad".
    status = _ABORT
    try:
        with contextlib.redirect_stdout(sys.stderr):
            status = _step(Path(sys.argv[1]))
    except (UsageError, OSError) as error:
        print(f"offloadkit: error: {error}", file=sys.stderr)
    finally:
        sys.exit(status)
