"""Run a student's notebook to the end, although a cell may loop for ever or kill the kernel."""

import asyncio
from pathlib import Path
from typing import Any

from jupyter_core.utils import run_sync
from nbclient import NotebookClient
from nbclient.exceptions import DeadKernelError
from nbformat import NotebookNode
from nbformat.v4 import new_output

from mlkit.teaching import stored

STOPPED = "Stopped"  # the name of the error that such a cell is given
GRACE = 5  # seconds in which an interrupted cell must end
MOST_OUTPUTS, MOST_CHARACTERS = 50, 5000
# In a notebook, `exit()` would shut the kernel down during some later cell.
HARMLESS_EXIT = "--IPKernelApp.exec_lines=from sys import exit, exit as quit"


class _Client(NotebookClient):
    """A client that keeps only the start of what a cell prints."""

    def output(self, outs: list, msg: dict[str, Any], *place: Any) -> Any:  # type: ignore[override]
        if len(outs) >= MOST_OUTPUTS and msg["msg_type"] != "error":
            return None
        if msg["msg_type"] == "stream":
            msg["content"]["text"] = msg["content"]["text"][:MOST_CHARACTERS]
        return super().output(outs, msg, *place)


def run(notebook: NotebookNode, folder: Path, seconds: float | None) -> None:
    """Run every cell in `folder`, and interrupt any that takes more than `seconds`.

    If the kernel dies, or has to be killed, start again without the cell that was running.
    """
    fatal: set[int] = set()
    while (index := _first_fatal_cell(notebook, folder, seconds, fatal)) is not None:
        fatal.add(index)
        notebook.cells[index].outputs = [_stopped("This cell crashed Python, or would not end.")]
    for cell in notebook.cells:
        if any(output.get("ename") == "KeyboardInterrupt" for output in cell.get("outputs", [])):
            kept = [output for output in cell.outputs if output.output_type != "error"]
            cell.outputs = [*kept, _stopped(f"This cell ran for more than {seconds} seconds.")]
    stored.settle(notebook)


def _first_fatal_cell(
    notebook: NotebookNode, folder: Path, seconds: float | None, skipped: set[int]
) -> int | None:
    client = _Client(notebook, allow_errors=True, extra_arguments=[HARMLESS_EXIT])
    with stored.running(client, folder):
        for index, cell in enumerate(notebook.cells):
            try:
                if index not in skipped:
                    run_sync(_run_cell)(client, cell, index, seconds)
            except DeadKernelError:
                return index
    return None


async def _run_cell(
    client: NotebookClient, cell: NotebookNode, index: int, seconds: float | None
) -> None:
    watch = asyncio.ensure_future(_stop_after(client.km, seconds))
    try:
        await client.async_execute_cell(cell, index, client.code_cells_executed + 1)
    finally:
        watch.cancel()


async def _stop_after(kernel: Any, seconds: float | None) -> None:
    if seconds is not None:
        await asyncio.sleep(seconds)
        await kernel.interrupt_kernel()
        await asyncio.sleep(GRACE)
        await kernel.provisioner.kill()


def _stopped(reason: str) -> NotebookNode:
    return new_output("error", ename=STOPPED, evalue=reason, traceback=[reason])
