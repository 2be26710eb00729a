"""Pictures of results: report.html, figures for papers, and footage with its heat map."""
