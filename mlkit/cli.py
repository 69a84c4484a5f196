"""The `mlkit` command: arguments and exit codes. Each command imports only what it needs."""

import argparse
import logging
import sys
from collections.abc import Callable
from concurrent.futures import BrokenExecutor
from contextlib import AbstractContextManager, nullcontext
from io import TextIOWrapper
from pathlib import Path

import mlkit
from mlkit.errors import InputError
from mlkit.teaching import lab

STUDY = "a study.toml, or the name of a bundled data set"
FULL = "memory ran out. Use fewer jobs (-j), fewer samples or features, or a larger machine."
STOPPED = f"a worker was stopped, most likely because {FULL}"


def main(argv: list[str] | None = None) -> int:
    """Run one command. Bad input prints its message and gives exit code 2."""
    if isinstance(sys.stdout, TextIOWrapper):  # Windows writes to files in cp1252, which has no ≥
        sys.stdout.reconfigure(errors="backslashreplace")
    parser, argv = _parser(), sys.argv[1:] if argv is None else argv
    args, unparsed = parser.parse_known_args(argv)
    if unparsed and args.run is not _lab:
        parser.error(f"unrecognised arguments: {' '.join(unparsed)}")
    args.words = argv[1:]
    if not sys.stderr.isatty() and args.run in (_appendix, _verify):  # a log cannot show a bar
        logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%H:%M:%S")
        logging.getLogger("mlkit.progress").setLevel(logging.INFO)
    try:
        return args.run(args) or 0
    except (InputError, OSError) as error:
        print(f"mlkit: {error}", file=sys.stderr)
        return 2
    except (MemoryError, BrokenExecutor) as error:
        print(f"mlkit: {STOPPED if isinstance(error, BrokenExecutor) else FULL}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("mlkit: interrupted.", file=sys.stderr)
        return 130


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="mlkit", description=mlkit.__doc__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(run: Callable[[argparse.Namespace], int | None]) -> argparse.ArgumentParser:
        text = run.__doc__ or ""
        added = commands.add_parser(run.__name__[1:], help=text.splitlines()[0], description=text)
        added.set_defaults(run=run)
        return added

    command(_lab).add_argument("dir", nargs="?", type=Path, help="copy the notebooks here first")
    command(_check).add_argument("study", help=STUDY)
    appendix, verify = command(_appendix), command(_verify)
    appendix.add_argument("study", help=STUDY)
    appendix.add_argument("-o", "--output", metavar="DIR", default="appendix", help="a new folder")
    appendix.add_argument("--permutations", type=int, metavar="N", help="add a permutation test")
    verify.add_argument("dir", type=Path, help="the appendix's folder")
    verify.add_argument("--study", help="its study.toml, if that has moved")
    for fitting in (appendix, verify):
        fitting.add_argument("-j", "--jobs", type=int, metavar="N", help="cores to use; -1 for all")
        fitting.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")
    predict = command(_predict)
    predict.add_argument("study", help=STUDY)
    predict.add_argument(
        "new", nargs="?", type=Path, help="a table, or a TOML file that lists some"
    )
    predict.add_argument("-o", "--output", type=Path, metavar="FILE", help="a new CSV file")
    predict.add_argument("--model", help="by default, the primary model")
    predict.add_argument("--coefficients", type=Path, metavar="FILE", help="write a linear model")
    course = command(_course)
    course.add_argument("dir", type=Path, help="the course's folder")
    course.add_argument("--repo", metavar="URL", help="your public copy of mlkit, to link to")
    course.add_argument("--hub", metavar="URL", help="your JupyterHub, for the nbgitpuller links")
    mark = command(_mark)
    mark.add_argument("course", type=Path, help="the course's folder")
    mark.add_argument("set", help="the set's name, such as 03_kernels")
    command(_refresh).add_argument("notebooks", nargs="*", type=Path, help="by default, all")
    return parser


def _lab(args: argparse.Namespace) -> None:
    """Open the lessons in JupyterLab.

    Further options, such as --port 8890 or --no-browser, go to JupyterLab.
    """
    lab.launch(*lab.split(args.words))


def _check(args: argparse.Namespace) -> None:
    """Read a study, and print what was read and what was left out.

    Exits with 2 if anything would stop an appendix.
    """
    from mlkit.appendix.analysis.run import checked
    from mlkit.appendix.provenance import Inputs
    from mlkit.io import report

    inputs = Inputs.named(args.study)
    study, external = inputs.read()
    print(report(study))
    for name, cohort in external.items():
        print(f"\n[{name}]\n{report(cohort)}")
    try:
        checked(study, inputs.plan, external)
    except InputError as error:
        print(flush=True)
        blocked = f"The files were read, but an appendix cannot be made yet. {error}"
        raise InputError(blocked) from None


def _appendix(args: argparse.Namespace) -> None:
    """Analyse a study, and write a thesis appendix as PDF, LaTeX, HTML and a notebook."""
    from mlkit.appendix import folder
    from mlkit.appendix.text import claims

    settings = {} if args.permutations is None else {"permutations": args.permutations}
    with _cluster(args.scheduler):
        results = folder.build(args.study, args.output, args.jobs, **settings)
    written = f"Wrote {Path(args.output, 'appendix.pdf')}, and its other forms beside it."
    shown = results.with_display_names()
    verdict = [claims.headline(shown), *claims.qualifications(shown)]
    print(*verdict, written, *folder.to_do(results), sep="\n\n")


def _verify(args: argparse.Namespace) -> int:
    """Check an appendix's inputs, repeat its analysis, and compare every number.

    Exits with 1 if a checksum or a number differs.
    """
    with _cluster(args.scheduler):
        verdict = mlkit.appendix.verify(args.dir, args.study, args.jobs)
    print(verdict)
    return 0 if verdict else 1


def _predict(args: argparse.Namespace) -> None:
    """Fit the primary model to a whole study, and predict new samples from their files."""
    from mlkit.appendix.predicting import predict

    print(predict(args.study, args.new, args.output, args.coefficients, args.model))


def _course(args: argparse.Namespace) -> None:
    """Make an nbgrader course of the exercises, and print links to the lessons."""
    from mlkit.teaching import course

    print(course.set_up(args.dir, args.repo, args.hub))


def _mark(args: argparse.Namespace) -> None:
    """Mark everyone's attempt at a set, and print each mark or why there is none.

    This runs the students' code, as you.
    """
    from mlkit.teaching import course

    course.require_nbgrader()
    from mlkit.teaching import marking

    print(marking.mark(args.course, args.set))


def _refresh(args: argparse.Namespace) -> int:
    """Re-execute notebooks and store their outputs.

    Refreshing a notebook in solutions/ also rewrites its students' copy in exercises/.
    """
    from nbclient.exceptions import CellExecutionError, DeadKernelError

    from mlkit.exercises.copies import write_students_copy
    from mlkit.teaching import stored

    if lab.INSTALLED and not args.notebooks:
        raise InputError("Name the notebooks to re-execute.")
    every = [p for p in lab.shipped() if p.suffix == ".ipynb" and p.parent.name != "exercises"]
    for path in args.notebooks or every:
        if path.suffix != ".ipynb":
            raise InputError(f"{path} is not a notebook.")
        print(path, flush=True)
        try:
            stored.refresh(path)
        except CellExecutionError as error:
            print(error, file=sys.stderr)
            return 1
        except DeadKernelError:
            print("mlkit: the kernel died, perhaps for lack of memory.", file=sys.stderr)
            return 1
        if path.resolve().parent.name == "solutions":
            write_students_copy(path)
    return 0


def _cluster(address: str | None) -> AbstractContextManager:
    from mlkit.evaluation.parallel import cluster

    return nullcontext() if address is None else cluster(address)
