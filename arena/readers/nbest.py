"""The N-best lists of the Moses decoder, and their reference translations."""

import math
from collections.abc import Sequence

import attrs

from arena.errors import InputError
from arena.readers.lines import Text, read_lines

LARGEST_FEATURE = 1e100


@attrs.frozen
class Hypotheses:
    """One sentence's candidates, in the file's order. A feature is named by its group and its place there."""

    id: int
    place: str
    texts: list[str] = attrs.field(factory=list)
    features: list[dict[str, float]] = attrs.field(factory=list)
    lines: list[str] = attrs.field(factory=list)
    references: list[str] = attrs.field(factory=list)


def read_nbest(source: Text, references: Sequence[Text] = ()) -> list[Hypotheses]:
    """Read lines of `id ||| text ||| features ||| score`. Id n goes with line n + 1 of each file of references.

    >>> read_nbest(["0 ||| a cat ||| lm: -3 -4 Words0= 2 ||| -7"])[0].features
    [{'lm 0': -3.0, 'lm 1': -4.0, 'Words0 0': 2.0}]
    """
    lines, lists = read_lines(source), {}
    for number, line in enumerate(lines.texts):
        if not line.strip():
            continue
        fields, place = [field.strip() for field in line.split("|||")], lines.place(number)
        if len(fields) < 3 or not fields[0].isdecimal() or len(fields[0]) > 18:
            raise InputError(f"{place}: is not of the form `id ||| hypothesis ||| features ||| score`")
        if (id := int(fields[0])) not in lists:
            lists[id] = Hypotheses(id, place)
        lists[id].texts.append(fields[1])
        lists[id].features.append(_features(fields[2], place))
        lists[id].lines.append(line)
    if not lists:
        raise InputError(f"{lines.name}: holds no hypotheses")
    files = [read_lines(file) for file in references]
    for found in lists.values() if files else ():
        texts = (text.strip() for file in files for text in file.texts[found.id : found.id + 1])
        found.references.extend(filter(None, texts))
        if not found.references:
            raise InputError(
                f"{found.place}: the id {found.id} has no reference: {files[0].place(found.id)} is blank or missing"
            )
    return list(lists.values())


def _features(text: str, place: str) -> dict[str, float]:
    features, group, count = {}, "", 0
    for word in text.split():
        if word[-1] in ":=":
            group, count = word[:-1], 0
            continue
        name, _, number = word.rpartition("=")
        try:
            value = float(number)
        except ValueError:
            value = math.nan
        if not abs(value) <= LARGEST_FEATURE:
            raise InputError(
                f"{place}: the feature {word[:30]!r} is not a number within ±{LARGEST_FEATURE:g}"
            )
        features[name or f"{group} {count}"] = value
        count += not name
    return features
