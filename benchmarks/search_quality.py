"""What search shows in a workspace of security posts that has been run.

Usage: python benchmarks/search_quality.py WORKSPACE

Three random words of a sentence must find it. Names of ATT&CK techniques and other short queries
should not find fragments. Questions on other subjects should be told that nothing matches well.
"""

import random
import sys
from itertools import product

import numpy as np

from outlinevec.corpus.shards import read_sentences
from outlinevec.index.queries import Wanted
from outlinevec.index.scope import Scope
from outlinevec.judging.systems import open_system
from outlinevec.workspace import Workspace

RECALLED, FRAGMENT_WORDS = 200, 5
ON_SUBJECT = (
    *("Charming Kitten", "T1059.005", "Cobalt Strike beacon", "scheduled task", "phishing email"),
    *("process injection", "ransom note", "command and control server", "Emotet", "Figure 3"),
    *("indicators of compromise", "credential dumping", "malicious macro", "DLL side-loading"),
    *("how did they get in", "steals browser cookies", "wipes the disk", "who was targeted"),
    *("how does it survive a restart", "which countries were attacked", "fake job offers"),
    *("hides from antivirus", "spreads through USB sticks", "records keystrokes", "mines coins"),
)
OFF_SUBJECT = (
    *("recipe for banana bread", "how to prune a rose bush", "who won the 1998 world cup"),
    *("symptoms of iron deficiency", "best hiking trails in Peru", "history of the Roman senate"),
    *("how do I tune a violin", "mortgage rates for first-time buyers", "why do cats purr"),
    *("knitting pattern for a scarf", "photosynthesis in desert plants", "change a flat tyre"),
    *("rules of chess openings", "wedding speech ideas", "distance from Earth to Mars"),
    *("teach a toddler to swim", "French irregular verbs", "repair a leaking tap"),
    *("poems about autumn", "marathon training plan"),
)


def main(workspace: Workspace) -> None:
    chance, texts = random.Random(0), {}
    for sentence in (one for shard in read_sentences(workspace.corpus) for one in shard):
        words = [word for word in sentence.text.split() if word.isalpha() and len(word) > 4]
        if sentence.role == "body" and len(words) >= 5:
            texts[sentence.text] = words
    recalled = {t: " ".join(chance.sample(texts[t], 3)) for t in chance.sample([*texts], RECALLED)}
    print("| system | unit | MRR by words | fragments | as shown | weak on subject | off it |")
    for name, wanted in product(("champion", "bm25"), (Wanted("passage"), Wanted("sentence"))):
        search, unit = open_system(workspace, name).search, wanted.unit
        ranks = [
            first([text in hit.text for hit in search(query, 10, Scope(), wanted)])
            for text, query in recalled.items()
        ]
        on, off = (
            [search(query, 10, Scope(), wanted) for query in queries]
            for queries in (ON_SUBJECT, OFF_SUBJECT)
        )
        short = [
            [len(text.split()) < FRAGMENT_WORDS for text in (hit.text, hit.excerpt)]
            for hits in on
            for hit in hits
        ]
        weak = (f"{sum(not h or h[0].weak for h in some)} of {len(some)}" for some in (on, off))
        shares = (f"{share:.1%}" for share in np.mean(short, axis=0))
        print("", name, unit, f"{np.mean(ranks):.3f}", *shares, *weak, "", sep=" | ", flush=True)


def first(right: list[bool]) -> float:
    return 1 / (1 + right.index(True)) if any(right) else 0


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Workspace.at(sys.argv[1]))
