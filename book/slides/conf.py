"""Sphinx's settings for the decks. `recourse-book build` fills in their figures and tables."""

project = "Algorithmic Recourse"
extensions = ["myst_parser", "sphinx_revealjs"]
myst_enable_extensions = ["dollarmath"]
root_doc = "lecture-1"
html_copy_source = False
mathjax_path = "../../_static/mathjax/tex-chtml.js"  # the book's own copy, so no network is needed

revealjs_style_theme = "white"
revealjs_static_path = ["slides.css", "slides.js"]
revealjs_script_files = ["slides.js"]
revealjs_css_files = ["slides.css"]
revealjs_notes_from_comments = True
revealjs_script_plugins = [{"name": "RevealNotes", "src": "revealjs/plugin/notes/notes.js"}]
revealjs_script_conf = """{
    width: 1280, height: 720, margin: 0, center: false, display: "flex", controls: false,
    progress: false, hash: true, slideNumber: "c/t", transition: "none",
    pdfMaxPagesPerSlide: 1, pdfSeparateFragments: false, scrollActivationWidth: null
}"""
