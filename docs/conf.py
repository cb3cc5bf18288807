"""The site of the manual. Build it with: python3 quickstart.py docs"""

project = "asrkit"
extensions = ["myst_parser", "sphinx.ext.autodoc"]
root_doc = "docs/index"
include_patterns = ["README.md", "CHANGELOG.md", "docs/*.md", "recipes/*/*.md"]
exclude_patterns = [".*", "build", "recipes/*/data", "recipes/*/results"]
myst_heading_anchors = 4
autodoc_default_options = {"members": True}
autodoc_member_order = "bysource"
html_theme = "furo"
html_title = "asrkit"
html_show_copyright = False
