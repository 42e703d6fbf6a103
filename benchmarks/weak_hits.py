"""How often a search finds the right person, and how often somebody else, as a strong hit and as a weak one.

    python -m benchmarks.weak_hits DATA --model-dir DIR [--front-end deep] [--tuning] [--cache DIR]

Each of LFW's people with many photos is searched for by their first photo. The history holds their other photos, and
one photo each of LFW's other people. Only the held-out half of each set takes part.
"""

from collections import Counter

from benchmarks.accuracy_data import folders, joined, people_of, photo
from benchmarks.realtime import head, row
from benchmarks.strangers import options
from facelearn.models.openset.index import SampleTable
from facelearn.service.history.search import STRONG, passing_for
from facelearn.service.store.faces import FaceTable


def main() -> None:
    front_end, root, cache, part = options(__doc__)
    known = folders(front_end, root / "lfw/known", "*.jpg", cache, part=part)
    asked = {person: own[0] for person, own in known.items() if len(own[0])}
    visits = [(person, seen) for person, own in known.items() for seen in own[1:]]
    visits += [
        (folder.name, photo(front_end, min(folder.iterdir()), cache, central=True))
        for folder in people_of(root / "lfw/strangers", part)
    ]
    visits = [(person, seen) for person, seen in visits if len(seen)]
    everybody = joined([seen for _, seen in visits])
    history = FaceTable([person for person, _ in visits], everybody.vectors, everybody.qualities)
    found = Counter[tuple[bool, bool]]()
    for person, seen in asked.items():
        face = SampleTable.of(seen.vectors, [0], seen.qualities)
        for shown, likeness in passing_for(face, [history], front_end.space.calibration, 0):
            found[likeness >= STRONG, shown == person] += 1
    own_visits = sum(person in asked for person, _ in visits)
    print(f"{len(asked)} searches among {len(visits):,} visits, of which {own_visits} show the people searched for.")
    head("Hits", "The right person", "Somebody else")
    for title, is_strong in (("Strong", True), ("Weak", False)):
        row(title, str(found[is_strong, True]), str(found[is_strong, False]))


if __name__ == "__main__":
    main()
