"""Opponents of the game `structured`: a file a task, beside the decoders that they share."""

OPPONENTS = {
    "alignment": "alignment:Alignment",
    "frames": "frames:Frames",
    "hidden-markov": "hidden_markov:HiddenMarkov",
    "letter-to-phoneme": "letter_to_phoneme:LetterToPhoneme",
    "nbest": "nbest:NBest",
    "parsing": "parsing:Parsing",
    "tagging": "tagging:Tagging",
    "translation": "translation:Translation",
}
