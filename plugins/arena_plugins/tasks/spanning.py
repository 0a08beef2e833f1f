"""Dependency trees whose arcs may cross. `scores` is as in `projective`, and one word hangs from the root."""

import numpy as np

import arena


def best_spanning(scores: np.ndarray) -> np.ndarray | None:
    heads = chu_liu_edmonds(scores)
    return heads if len(heads) == len(scores) else None


@arena.compiled
def chu_liu_edmonds(scores: np.ndarray) -> np.ndarray:
    """The heads of the best tree, in O(n²); an empty array if -inf forbids every tree.

    Each node takes its best arc from another node, and a cycle of such arcs shrinks to a new node. The root
    is taken only when nothing else is left, as if its arcs bore a vast penalty, so it is taken once.
    """
    n = len(scores)
    size = 2 * n + 1
    gains, takers = np.empty((size, n + 1)), np.empty((size, n + 1), np.int64)  # by node and by head word
    for word in range(1, n + 1):
        for head in range(n + 1):
            gains[word, head], takers[word, head] = scores[word - 1, head], word
    owner, parent, source = np.arange(n + 1), np.zeros(size, np.int64), np.full(size, -1)
    node, nodes = min(n, 1), n + 1
    while node:
        best = 0
        for head in range(1, n + 1):
            if owner[head] != node and gains[node, head] > (gains[node, best] if best else -np.inf):
                best = head
        if gains[node, best] == -np.inf:
            return np.zeros(0, np.int64)
        source[node], member = best, owner[best]
        while member and member != node and source[member] >= 0:
            member = owner[source[member]]
        if member == node:
            _shrink(gains, takers, owner, parent, source, node, nodes)
            member, nodes = nodes, nodes + 1
        node = member
        for word in range(1, 0 if node else n + 1):
            node = owner[word] if source[owner[word]] < 0 else node
    heads, is_done, roots = np.zeros(n, np.int64), np.zeros(size, np.bool_), 0
    for node in range(nodes - 1, 0, -1):
        if not is_done[
            node
        ]:  # its arc stands, and replaces that of each node between it and the word it enters
            inner = takers[node, source[node]]
            heads[inner - 1] = source[node]
            roots += source[node] == 0
            while inner != node:
                is_done[inner], inner = True, parent[inner]
    return heads if roots <= 1 else heads[:0]


def _shrink(
    gains: np.ndarray,
    takers: np.ndarray,
    owner: np.ndarray,
    parent: np.ndarray,
    source: np.ndarray,
    node: int,
    new: int,
) -> None:
    """Make a new node of the cycle through `node`. An arc into it gains what it beats the cycle's own by."""
    for head in range(len(owner)):
        gains[new, head] = -np.inf
    while not parent[node]:
        for head in range(len(owner)):
            gain = gains[node, head] - gains[node, source[node]]
            if gain > gains[new, head]:
                gains[new, head], takers[new, head] = gain, takers[node, head]
        parent[node] = new
        node = owner[source[node]]
    for word in range(1, len(owner)):
        if parent[owner[word]]:
            owner[word] = new


def spanning_marginals(scores: np.ndarray) -> tuple[float, np.ndarray]:
    """ln Z and the probability of each arc, by the matrix-tree theorem.

    The determinant is found by removing one word at a time and routing arcs round it. That takes no
    subtraction, so it can be done in logarithms, and scores of any size are safe. The way back is its gradient.
    """
    n = len(scores)
    logs, pivots = scores.copy(), np.zeros(n)
    for k in range(n - 1, 0, -1):
        pivots[k] = np.logaddexp.reduce(
            logs[k, 1 : k + 1]
        )  # without the root, which only the last word takes
        kept = logs[:k, : k + 1]
        np.logaddexp(kept, logs[:k, k + 1, None] + logs[k, : k + 1] - pivots[k], out=kept)
    pivots[:1] = logs[:1, 0]
    slopes = np.full(
        scores.shape, -np.inf
    )  # ln of an arc's probability over its weight, the same at every stage
    slopes[:1, 0] = -pivots[:1]
    with np.errstate(divide="ignore"):
        for k in range(1, n):
            entries = logs[k, : k + 1] - pivots[k]
            routed = np.exp(slopes[:k, : k + 1] + logs[:k, k + 1, None] + entries)
            into = routed.sum(axis=0)
            into[1:] += (1 - routed.sum()) * np.exp(entries[1:])
            slopes[k, : k + 1] = np.log(into.clip(0)) - logs[k, : k + 1]
            slopes[:k, k + 1] = np.log(routed.sum(axis=1)) - logs[:k, k + 1]
    return float(pivots.sum()), np.exp(slopes + scores)
