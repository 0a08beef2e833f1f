"""`arena check`, at a small budget, on every plugin that the registry finds."""

import pytest

import arena

PLUGINS = {
    f"{role}:{name}": (names, name)
    for role, names in (("player", arena.players), ("opponent", arena.opponents))
    for name in names
}


@pytest.mark.parametrize(("names", "name"), PLUGINS.values(), ids=PLUGINS)
def test_it_passes_the_check(names, name, request):
    if getattr(names[name], "kind", None) == "structured":  # its rivals hold dozens of compiled decoders
        request.getfixturevalue("plain_functions")
    report = arena.testing.check(names[name], budget=0.4)
    assert report.passed, str(report)
    assert {"legal moves", "same seed, same play", "smallest games"} <= {
        found.name for found in report.checks
    }
    if report.guarantees:
        assert any(found.status == "passed" for found in report.guarantees), str(report)
