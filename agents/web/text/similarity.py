"""Puts the cosine similarity of two embeddings on the scale of relevance."""

# Each pair is the cosine of unrelated texts, and that of texts on the same topic.
_ALONE = (0.15, 0.6)
# All the pages of one site are somewhat alike. If words are matched too, a vague likeness only misleads.
_BESIDE_WORDS = (0.35, 0.75)


def closeness(similarity: float, *, beside_words: bool) -> float:
    """Returns 0 for unrelated texts and 1 for texts on the same topic, and is linear in between.

    `beside_words` is whether the words of the crawl's sentence serve as terms too.
    """
    unrelated, on_topic = _BESIDE_WORDS if beside_words else _ALONE
    scaled = (similarity - unrelated) / (on_topic - unrelated)
    return min(max(scaled, 0.0), 1.0)
