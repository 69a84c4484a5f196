"""The site's settings. Its source is the whole checkout, so relative links work in both."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parent))

project = html_title = "mlkit"
root_doc = "docs/index"
include_patterns = ["README.md", "CHANGELOG.md", "docs/*.md", "data/*/README.md", "notebooks/**"]
exclude_patterns = [".*", "**/.*", "_site", "**/_output", "notebooks/solutions"]
extensions = [
    "myst_nb",
    "sphinx.ext.autodoc",
    "sphinx.ext.napoleon",
    "sphinx-mathjax-offline",
    "publishing",
]

nb_execution_mode = "off"
nb_mime_priority_overrides = [("html", "application/vnd.jupyter.widget-view+json", None)]
nb_code_prompt_show, nb_code_prompt_hide = "Show the drawing code", "Hide the drawing code"
myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 3

default_role = "literal"
autodoc_member_order = "bysource"
autodoc_typehints = "none"
autodoc_preserve_defaults = True
napoleon_use_ivar = True
napoleon_use_param = napoleon_use_rtype = False
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_css_files = ["site.css"]
html_js_files = ["download.js", "enlarge.js", "live.js"]
html_static_path = [f"site/{name}" for name in html_css_files + html_js_files]
html_extra_path = ["site/index.html"]
html_show_copyright = html_copy_source = False
