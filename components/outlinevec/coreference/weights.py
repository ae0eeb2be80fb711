"""What each piece of evidence counts for. Leaving a reference alone scores 0."""

from outlinevec.coreference.mentions import Form

MARGIN = 0.5
"""The least lead over the next best answer with which the default method answers."""

LOSS = 0.5

_SHARED = {
    "ahead": -3.0,
    "in_passing": -0.7,
    "introduction": 0.5,
    "just_named": 1.0,
    "own_section": 1.0,
}
_PRONOUN = _SHARED | {
    "distance": -1.0,
    "title": 0.6,
    "heading": 0.3,
    "share": 1.3,
    "was_subject": 0.5,
    "focus": 1.5,
    "topic": 1.0,
    "parallel": 1.2,
    "unopposed": 1.2,
    "rivals": -1.0,
    "predicate": 2.0,
    "same_clause": -3.0,
}
_PERSON = _PRONOUN | {
    "prior": 3.0,
    "title": 1.5,
    "frequency": 0.5,
    "same_sentence": 0.5,
    "other_gender": -6.0,
    "guessed": -0.5,
    "like_a_place": -1.5,
    "just_before": 1.5,
}
WEIGHTS: dict[Form, dict[str, float]] = {
    "phrase": _SHARED
    | {
        "prior": 0.7,
        "distance": -0.5,
        "title_distance": 0.3,
        "title": 0.8,
        "heading": 1.0,
        "share": 2.0,
        "was_subject": 0.5,
        "other_type": -2.5,
        "role": -0.7,
        "generic": -1.5,
        "far_organisation": -0.7,
        "a_file": -0.6,
        "demonstrative": 1.0,
        "its_payload": -2.0,
        "organisation": -1.0,
        "same_noun": 1.0,
        "narrow_noun": -0.8,
        "other_noun": -0.7,
        "nearest": 0.4,
        "vague_noun": -1.5,
        "noun_before": 0.5,
        "unnamed_rival": -1.5,
        "modified": -0.2,
        "same_clause": -1.0,
    },
    "it": _PRONOUN
    | {"prior": -1.0, "object": -1.5, "far_organisation": -1.0, "acting": 0.9, "idle_rivals": 0.8},
    "they": _PRONOUN
    | {
        "prior": -0.9,
        "object": -1.5,
        "far_organisation": -1.0,
        "other_type": -2.0,
        "others_between": -2.5,
    },
    "he": _PERSON,
    "she": _PERSON,
}
