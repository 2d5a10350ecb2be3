"""Render leaderboards as text, Markdown, LaTeX, CSV, JSON, HTML, figures and BibTeX."""
