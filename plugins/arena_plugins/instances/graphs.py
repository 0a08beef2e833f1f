"""Graphs on tasks, as a scenario or a caller gives them."""

from typing import Any

import arena

_SHAPES = ("empty", "path", "cycle", "star", "complete")


def as_recipe(graph: Any) -> str | list[tuple[Any, Any]] | None:
    """A shape's name or a list of edges, which unlike a networkx graph can be stored."""
    if graph is None or (isinstance(graph, str) and graph.lower() in _SHAPES):
        return graph and graph.lower()
    try:
        return [
            (_node(one), _node(other)) for one, other in (graph.edges() if hasattr(graph, "edges") else graph)
        ]
    except (TypeError, ValueError):
        raise ValueError(
            f"`graph` must be a list of pairs of tasks, or one of {', '.join(_SHAPES)}; not {graph!r:.60}"
        ) from None


def _node(task: Any) -> str | int:
    return int(task) if not isinstance(task, str) and task == int(task) else str(task)


def task_graph(recipe: str | list[tuple[Any, Any]], tasks: int, names: list[str] | None = None) -> Any:
    """A graph on the tasks' numbers. Edges give tasks by their `names`, if they have any."""
    import networkx as nx

    if isinstance(recipe, str):
        return getattr(nx, f"{recipe}_graph")(range(tasks))
    numbers = {name: number for number, name in enumerate(names or map(str, range(tasks)))}
    for stray in (task for edge in recipe for task in edge if str(task) not in numbers):
        known = ", ".join(names[:10]) + "..." * (tasks > 10) if names else f"0 to {tasks - 1}"
        raise arena.InputError(f"the graph names task {stray}, and the tasks are {known}")
    graph = nx.empty_graph(tasks)
    graph.add_edges_from((numbers[str(one)], numbers[str(other)]) for one, other in recipe)
    return graph
