"""Set the described pages as PDF, LaTeX, HTML and a notebook."""
