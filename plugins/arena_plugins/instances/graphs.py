"""Graphs on tasks, as a scenario or a caller gives them."""

from typing import Any

import arena

_SHAPES = ("empty", "path", "cycle", "star", "complete")


def as_recipe(graph: Any) -> str | list[tuple[int, int]] | None:
    """A shape's name or a list of edges, which unlike a networkx graph can be stored."""
    if graph is None or (isinstance(graph, str) and graph.lower() in _SHAPES):
        return graph and graph.lower()
    try:
        edges = [(one, other) for one, other in (graph.edges() if hasattr(graph, "edges") else graph)]
        if all(task == int(task) for edge in edges for task in edge):
            return [(int(one), int(other)) for one, other in edges]
    except (TypeError, ValueError):
        pass
    raise ValueError(
        f"`graph` must be a list of pairs of task numbers, or one of {', '.join(_SHAPES)}; not {graph!r:.60}"
    )


def task_graph(recipe: str | list[tuple[int, int]], tasks: int) -> Any:
    import networkx as nx

    if isinstance(recipe, str):
        return getattr(nx, f"{recipe}_graph")(range(tasks))
    graph = nx.empty_graph(tasks)
    graph.add_edges_from(recipe)
    if strays := set(graph) - set(range(tasks)):
        raise arena.InputError(f"the graph names task {min(strays)}, and the tasks are 0 to {tasks - 1}")
    return graph
