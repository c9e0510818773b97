"""Names that differ only as typing does: in letter case, Unicode form or a last full stop."""

from collections import Counter
from collections.abc import Iterable

from pilotage.data.grouping import grouped
from pilotage.data.io.values import folded, listing
from pilotage.errors import Answer, Question


def one_spelling(names: Iterable[str], what: str, given: str | None, where: str) -> dict[str, str]:
    """For each name, the one to use: its commonest spelling if the user says they are the same.

    `names` lists each as often as it is used, or maps it to that number.
    """
    alike = grouped((name for name, _ in Counter(names).most_common()), folded)
    twins = [own for own in alike.values() if len(own) > 1]
    if twins and given is None:
        shown = "; ".join(map(listing, twins[:4])) + "; ..." * (len(twins) > 4)
        answers = [
            Answer(f"they are one {what}", {"similar_names": "same"}),
            Answer(f"they are different {what}s", {"similar_names": "different"}),
        ]
        raise Question(f"names differ only in how they are typed: {shown}", answers, where)
    return {name: own[0] if given == "same" else name for own in alike.values() for name in own}
