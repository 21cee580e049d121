"""Tables for the pages that are written from the code."""


def row(*cells):
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def table(headings, rows):
    return "\n".join([row(*headings), "|---" * len(headings) + "|", *rows])
