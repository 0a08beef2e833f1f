import csv
import io

import pytest

from arena.errors import InputError
from arena.readers import read_labelled_text

LABELS = ["ham", "spam", "ham", "ham"]


@pytest.mark.parametrize("top", ["", "Label\tText\n", "My messages\nExported today\n\n"])
@pytest.mark.parametrize(
    "texts",
    [
        ['"I said so', "win, now; free", 'and that was it"', "see you"],
        ['"Hi" he said', "win now", 'a 5" nail', '"never closed'],
        ["a tab\tinside it", "win now", "ok then", "see you"],
    ],
)
def test_literal_quotes_and_tabs_lose_no_row(save, top, texts):
    lines = "".join(f"{label}\t{text}\n" for label, text in zip(LABELS, texts, strict=True))
    data = read_labelled_text(save(top + lines, "messages"))
    assert (data.texts, data.labels.tolist()) == (texts, [-1, 1, -1, -1])


@pytest.mark.parametrize("header", [[], [("kind", "what was said")]])
@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("separator", ",\t;")
def test_quoted_texts_with_line_breaks(save, separator, order, header):
    texts = ["two\nlines, here", 'win "big"; now', "a gap\n\nand\ta tab", "see you"]
    file = io.StringIO()
    rows = [*header, *zip(LABELS, texts, strict=True)]
    csv.writer(file, delimiter=separator).writerows(row[::order] for row in rows)
    data = read_labelled_text(save(file.getvalue()))
    assert (data.texts, data.labels.tolist()) == (texts, [-1, 1, -1, -1])


@pytest.mark.parametrize(
    ("labels", "positive", "signs"),
    [
        ([1, 1, 0], None, [1, 1, -1]),
        (["Yes", "yes", "no"], None, [1, 1, -1]),
        ([True, True, False], None, [1, 1, -1]),
        (["+1", "1.0", "-1"], True, [1, 1, -1]),
        (["TRUE", "true", "false"], False, [-1, -1, 1]),
        (["a", "b", "c"], "B", [-1, 1, -1]),
    ],
)
def test_the_positive_class(labels, positive, signs):
    data = read_labelled_text({"label": labels, "text": ["x y", "y z", "z x"]}, positive=positive)
    assert data.labels.tolist() == signs


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("ham\ta b\nspam\tb c\nham\tc d\n", {"positive": "junk"}, "no label is 'junk'.*'ham'.*'spam'"),
        ("label,text\nx,a b\ny,b c\nz,c d\n", {}, "set `positive`"),
        ("label,text\nx,a b\n,b c\ny,c d\n", {}, "line 3, column 'label': the label is missing"),
        ("p,q,text\n0,1,a b\n1,1,b c\n0,0,c d\n", {}, "set label_column"),
        ("label,p,q\n0,a b,e f\n1,b c,f g\n0,c d,g h\n", {}, "set text_column"),
    ],
)
def test_what_is_ambiguous_or_absent_is_named(save, content, options, message):
    with pytest.raises(InputError, match=message):
        read_labelled_text(save(content), **options)
