"""report.html: one offline page that shows a program's mappings."""
