"""The texts that the lessons open on. Run `make record` after changing one."""

from typing import NamedTuple


class Example(NamedTuple):
    """A model's default text, and a layer, a head and a query that are worth a first look."""

    text: str
    layer: int
    head: int
    query: int


EXAMPLES = {
    "minilm": Example("The cat sat on the mat because it was tired.", 3, 1, 8),
    "distilbert": Example("The mouse ate the cheese because it was starving.", 5, 3, 7),
    "distilgpt2": Example("Say lemon piano river cloud. Say lemon piano river", 3, 10, 9),
    "multilingual": Example("猫は魚を食べる。 Cats eat fish.", 4, 0, 2),
    "smollm2": Example("The capital of Japan is", 23, 4, 4),
}
# A sentence with a gap, the two nouns that "it" could mean, and the ending that points to each.
PAIRS = [
    ("The mouse ate the cheese because it was {}.", ("mouse", "cheese"), ("starving", "fresh")),
    ("The cat sat on the mat because it was {}.", ("cat", "mat"), ("tired", "soft")),
    ("The dog drank the water because it was {}.", ("dog", "water"), ("thirsty", "cold")),
    ("The bird ate the berry because it was {}.", ("bird", "berry"), ("hungry", "ripe")),
    ("The horse avoided the bridge because it was {}.", ("horse", "bridge"), ("scared", "narrow")),
    ("The car hit the wall because it was {}.", ("car", "wall"), ("speeding", "hidden")),
    ("The box missed the shelf because it was {}.", ("box", "shelf"), ("heavy", "high")),
    ("The coat fit the bag because it was {}.", ("coat", "bag"), ("thin", "large")),
]
PAIR_MODELS = ("distilbert", "distilgpt2")
# DistilGPT-2's heads for the lesson on sparse attention, and the text that they read.
HEADS = {"local": (2, 11), "induction": (3, 10), "broad": (1, 10)}
PASSAGE = (
    "The purple heron nests beside an old windmill. Every morning it crosses the canal, checks "
    "the reeds and catches a silver eel. When winter comes, the purple heron leaves the old "
    "windmill, crosses the canal once more and dreams of a silver eel."
)
BANKS = {
    "river": [
        "We fished from the bank of the river.",
        "The boat drifted to the muddy bank.",
        "Reeds grow along the bank of the stream.",
    ],
    "money": [
        "I opened an account at the bank.",
        "The bank approved my loan.",
        "She put her savings in the bank.",
    ],
}
