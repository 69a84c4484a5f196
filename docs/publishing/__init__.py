"""The Sphinx extension that makes the site's lessons live, and adds the book and the slides.

`lessons` reads the stored notebooks. `frames` draws their live figures, `pages` prepares them for
Sphinx, and `downloads` writes the `book`, the `slides` and the package beside the pages.
"""

import os


def setup(app):
    from publishing import downloads, pages

    server, name = os.environ.get("GITHUB_SERVER_URL"), os.environ.get("GITHUB_REPOSITORY")
    on_github = f"{server}/{name}" if server and name else ""
    app.add_config_value("repository", os.environ.get("MLKIT_REPOSITORY") or on_github, "env")
    app.connect("env-before-read-docs", pages.draw_frames)
    app.connect("source-read", pages.prepare)
    app.connect("doctree-read", pages.offer_solutions, priority=0)
    app.connect("build-finished", downloads.write)
