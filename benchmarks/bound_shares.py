"""Prints the table of docs/bound-shares.md: how much of each built-in theorem's bound `arena check` reaches.

Usage: python benchmarks/bound_shares.py BUDGET [NAME ...]
"""

import sys

import arena


def share_of(finding) -> str:
    if finding.status == "failed" or finding.share is None:
        return f"{finding.name} {finding.status}"
    return f"{finding.name} {finding.share:.0%}" + "*" * (finding.holds != "always")


def one_for_each_theorem(findings: list) -> list:
    """A theorem may be checked under several names, as `mistakes` and `regret`. Its closest approach counts."""
    theorems = {}
    for finding in findings:
        theorems.setdefault(finding.statement, []).append(finding)
    return [max(same, key=lambda finding: round(finding.share or 0, 3)) for same in theorems.values()]


def main(budget: float, names: list[str]) -> None:
    print("| Plugin | Shares |\n|---|---|")
    for found in (arena.players, arena.opponents):
        for name in (name for name in found if name in names or not names):
            if found[name].guarantees is arena.Player.guarantees:
                continue
            if findings := one_for_each_theorem(arena.testing.check(found[name], budget=budget).guarantees):
                role = " (opponent)" * (found is arena.opponents)
                print(f"| `{name}`{role} | {', '.join(map(share_of, findings))} |", flush=True)


if __name__ == "__main__":
    main(float(sys.argv[1]), sys.argv[2:])
