"""Draws the dependency graph in layers, as SVG."""

from collections.abc import Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from html import escape
from itertools import pairwise
from statistics import fmean
from textwrap import shorten
from typing import NamedTuple

from mplproof.reporting.report.model import BACKGROUND_COLOURS, TEXT_COLOURS, Tone
from mplproof.reporting.text import escape_control_characters

NODE_WIDTH, NODE_HEIGHT, LAYER_HEIGHT, MARGIN, EDGE_WIDTH = 128, 36, 72, 12, 14
MAX_PORT_OFFSET = 48.0
ORDERING_PASSES = 6
POINTS_PER_UNIT = 0.75


class Node(NamedTuple):
    name: str
    detail: str
    tone: Tone


class _Vertex(NamedTuple):
    """A node, for which `source` and `target` are equal, or the point where an edge crosses a layer."""

    source: int
    target: int
    layer: int

    @property
    def is_node(self) -> bool:
        return self.source == self.target


def draw_graph(nodes: Mapping[int, Node], uses: Mapping[int, Sequence[int]]) -> str | None:
    """Return an SVG with each of `nodes` below all that it `uses`, or None if those form a cycle."""
    try:
        order = list(TopologicalSorter(uses).static_order())
    except CycleError:
        return None
    layers = _assign_layers(order, uses)
    vertices = {key: _Vertex(key, key, layers[key]) for key in sorted(order)}
    routes = [
        [
            vertices[used],
            *[_Vertex(used, user, layer) for layer in range(layers[used] + 1, layers[user])],
            vertices[user],
        ]
        for user in order
        for used in uses[user]
    ]
    x_positions, width = _assign_positions(list(vertices.values()), routes)
    shapes = [_draw_edge(route, x_positions) for route in routes]
    shapes += [_draw_node(nodes[key], x_positions[vertex], vertex.layer) for key, vertex in vertices.items()]
    height = max(layers.values()) * LAYER_HEIGHT + NODE_HEIGHT + 2 * MARGIN
    size = f'width="{width * POINTS_PER_UNIT:g}pt" height="{height * POINTS_PER_UNIT:g}pt"'
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="0 0 {width:g} {height:g}" '
        'font-family="Libertinus Serif, serif" font-size="12" text-anchor="middle">\n'
        '<rect width="100%" height="100%" fill="white"/>\n' + "\n".join(shapes) + "\n</svg>\n"
    )


def _assign_layers(order: list[int], uses: Mapping[int, Sequence[int]]) -> dict[int, int]:
    """Put each node below all that it uses, and then directly above its highest user."""
    layers: dict[int, int] = {}
    for key in order:
        layers[key] = 1 + max((layers[used] for used in uses[key]), default=-1)
    for key in reversed(order):
        layers[key] = min((layers[user] - 1 for user in order if key in uses[user]), default=layers[key])
    return layers


def _assign_positions(
    nodes: list[_Vertex], routes: list[list[_Vertex]]
) -> tuple[dict[_Vertex, float], float]:
    """Return each vertex's x position and the total width. Sorting by barycentre reduces edge crossings."""
    neighbours: dict[_Vertex, list[_Vertex]] = {
        vertex: [] for vertex in (*nodes, *(*route for route in routes))
    }
    for upper, lower in (*pairwise(route) for route in routes):
        neighbours[upper].append(lower)
        neighbours[lower].append(upper)
    widths = {vertex: NODE_WIDTH + MARGIN if vertex.is_node else EDGE_WIDTH for vertex in neighbours}
    layer_count = max(vertex.layer for vertex in neighbours) + 1
    layers = [[vertex for vertex in neighbours if vertex.layer == layer] for layer in range(layer_count)]
    total_width = max(sum(widths[vertex] for vertex in layer) for layer in layers) + MARGIN
    positions: dict[_Vertex, float] = {}

    def compute_barycentre(vertex: _Vertex) -> float:
        return fmean(
            [positions[other] for other in neighbours[vertex] if other in positions] or [total_width]
        )

    for layer in layers + ORDERING_PASSES * (layers[::-1] + layers):
        layer.sort(key=compute_barycentre)
        left = spacing = (total_width - sum(widths[vertex] for vertex in layer)) / (len(layer) + 1)
        for vertex in layer:
            positions[vertex] = round(left + widths[vertex] / 2, 1)
            left += widths[vertex] + spacing
    return positions, total_width


def _draw_node(node: Node, centre: float, layer: int) -> str:
    top, colour = layer * LAYER_HEIGHT + MARGIN, TEXT_COLOURS[node.tone]
    name = escape(escape_control_characters(shorten(node.name, 22, placeholder="…")))
    return (
        f'<rect x="{centre - NODE_WIDTH / 2:g}" y="{top}" width="{NODE_WIDTH}" height="{NODE_HEIGHT}" '
        f'rx="5" fill="{BACKGROUND_COLOURS[node.tone]}" stroke="{colour}"/>'
        f'<text x="{centre:g}" y="{top + 15}" font-weight="bold">{name}</text>'
        f'<text x="{centre:g}" y="{top + 29}" font-size="10.5" fill="{colour}">{escape(node.detail)}</text>'
    )


def _draw_edge(route: list[_Vertex], positions: Mapping[_Vertex, float]) -> str:
    def compute_port(vertex: _Vertex, other: _Vertex) -> float:
        """Return where the edge meets `vertex`: on a node, offset towards `other` to separate the edges."""
        offset = (positions[other] - positions[vertex]) / 6 if vertex.is_node else 0
        return round(positions[vertex] + max(-MAX_PORT_OFFSET, min(MAX_PORT_OFFSET, offset)), 1)

    path = ""
    for upper, lower in pairwise(route):
        start_x, end_x = compute_port(upper, lower), compute_port(lower, upper)
        tip_y = lower.layer * LAYER_HEIGHT + MARGIN
        start_y, end_y = tip_y - LAYER_HEIGHT + NODE_HEIGHT, tip_y - 5
        middle_y = (start_y + end_y) / 2
        path += f"{'L' if path else 'M'}{start_x:g} {start_y}"
        path += f"C{start_x:g} {middle_y:g} {end_x:g} {middle_y:g} {end_x:g} {end_y}"
    arrowhead = f'<path d="M{end_x:g} {tip_y}l-3.5 -6h7z" fill="#5c5c5c"/>'
    return f'<path d="{path}" fill="none" stroke="#8a8a8a"/>{arrowhead}'
