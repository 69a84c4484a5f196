"""The Jupyter server extension that keeps a saved notebook's pictures.

Jupyter's installed configuration names this module, so it stays at the top.
"""

from typing import Any

from mlkit.teaching.stored import keep_pictures


def _before_save(model: dict, **where: Any) -> None:
    if model.get("type") == "notebook" and model.get("content"):
        keep_pictures(model["content"])


def _jupyter_server_extension_points() -> list[dict[str, str]]:
    return [{"module": __name__}]


def _load_jupyter_server_extension(server: Any) -> None:
    server.contents_manager.register_pre_save_hook(_before_save)
