"""Prints docs/bound-shares.md: how much of each built-in theorem's bound the searches reach.

Usage: python benchmarks/bound_shares.py BUDGET [NAME ...] > docs/bound-shares.md
"""

import re
import sys

import arena

HEAD = """# Shares of the bounds

For each built-in theorem, the largest value / bound that `arena check` reached in any round. At 100% the bound is
attained. A low share means that the bound is loose, or that the search is weak there.
For a bound that holds on average, it is a mean over seeds at the horizon. For a lower bound, it is bound / value.

Made by `python benchmarks/bound_shares.py {arguments}`.

| Plugin | Guarantee | Statement | Share | Actions (where set), rounds |
|---|---|---|--:|---|"""


def main(budget: float, names: list[str]) -> None:
    print(HEAD.format(arguments=" ".join(sys.argv[1:])))
    for found in (arena.players, arena.opponents):
        for name in (name for name in found if name in names or not names):
            if found[name].guarantees is arena.Player.guarantees:
                continue
            for finding in arena.testing.check(found[name], budget=budget).guarantees:
                share = f"{finding.share:.1%}" if finding.share is not None else finding.status
                share += {"passed": " (mean)" * (finding.holds != "always"), "failed": " (violated)"}.get(
                    finding.status, ""
                )
                size = ", ".join(re.findall(r"(?:actions|rounds) = (\d+)", finding.where or ""))
                statement = (finding.statement or "").replace("|", r"\|").replace("*", r"\*")
                print(f"| `{name}` | {finding.name} | {statement} | {share} | {size} |", flush=True)


if __name__ == "__main__":
    main(float(sys.argv[1]), sys.argv[2:])
