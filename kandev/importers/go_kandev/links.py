"""Links between rows of one kind, such as from a task to its parent."""


def closing_links(links: dict[str, str]) -> list[str]:
    """Return one row from each cycle. Removing its link breaks the cycle."""
    walk_of: dict[str, str] = {}
    closing = []
    for start in links:
        row = start
        while row in links and row not in walk_of:
            walk_of[row] = start
            if walk_of.get(links[row]) == start:
                closing.append(row)
            row = links[row]
    return closing
