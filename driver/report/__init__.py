"""report.html: one offline page that shows a program's mappings.

It lies in `driver`, not in `tools`, since the Python API saves it and draws with it in notebooks.
"""
