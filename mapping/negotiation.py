"""Placement and routing by negotiation."""

from __future__ import annotations

from random import Random

from neura.mapping.cost_map import BARRED
from neura.mapping.graph import Mapping
from neura.mapping.layout import UNIT, Layout
from neura.mapping.problem import Problem
from neura.mapping.registers import finish
from neura.mapping.resources import FORBIDDEN, Resources
from neura.mapping.router import Router


class Q:
    sweeps = 30
    hot = 1.0
    cold = 0.15
    abump = 0.3
    akeep = 0.95
    bump = 0.4
    rtemp = 0.1
    keep = 0.9
    every = 2.0
    asteps = 40
    penalty = 2.0
    rbump = 0.5
    k = 5
    pmove = 0.5
    btemp = 0.15
    bkeep = 0.9
    bevery = 2.0
    bsteps = 60
    w0 = 0.3
    widen = 4
    bbump = 0.5


class Negotiation:
    def __init__(self, problem: Problem, ii: int, seed: int) -> None:
        self.problem, self.random = problem, Random(seed)
        self.layout = Layout(problem, ii, self.random)
        self.resources = Resources(problem, ii, Q.penalty)
        self.router = Router(problem, self.resources)
        self.size = len(problem.graph.nodes)
        self.log = []

    def anneal(self) -> None:
        layout, order = self.layout, list(range(self.size))
        clash, late = layout.clash_weight, layout.late_weight
        layout.after = 2 + layout.ii // 2 + layout.map.reach // 3
        for sweep in range(Q.sweeps):
            progress = sweep / (Q.sweeps - 1)
            temperature = Q.hot + (Q.cold - Q.hot) * progress
            share = Q.w0 + (1 - Q.w0) * progress
            layout.clash_weight, layout.late_weight = round(clash * share), round(late * share)
            self.random.shuffle(order)
            for node in order:
                layout.move(node, temperature)
            bump = round(Q.abump * UNIT)
            for cell in layout.clashes:
                layout.blame_cell(cell, bump)
            for edge in layout.late:
                layout.edge_history[edge] += bump
            layout.forget(Q.akeep)

    def culprit(self, pick: int, bump: int) -> int:
        layout = self.layout
        if pick < len(layout.clashes):
            cell = list(layout.clashes)[pick]
            layout.blame_cell(cell, bump)
            occupants = layout.occupants[cell]
            return occupants[0] if self.random.random() < 0.8 else occupants[-1]
        edge = list(layout.late)[pick - len(layout.clashes)]
        layout.edge_history[edge] += bump
        return self.either(edge)

    def either(self, edge: int) -> int:
        source, target, _ = self.layout.ends[edge]
        a, b = len(self.problem.edges_at[source]), len(self.problem.edges_at[target])
        return source if self.random.random() * (a + b) < b else target

    def settle(self, steps: int) -> bool:
        layout, random = self.layout, self.random.random
        bump, every = round(Q.bump * UNIT), int(Q.every * self.size)
        for step in range(1, steps):
            faults = len(layout.clashes) + len(layout.late)
            if not faults:
                self.log.append(step)
                return True
            layout.move(self.culprit(int(random() * faults), bump), Q.rtemp)
            if step % every == 0:
                layout.forget(Q.keep)
            if step % (Q.widen * self.size) == 0:
                self.widen()
        self.log.append(f"A{faults}")
        return False

    def widen(self):
        layout = self.layout
        if layout.before < layout.after - 2:
            layout.before += 1
        else:
            layout.after += 1

    def connect(self, edge: int, limit: float = FORBIDDEN) -> float | None:
        layout = self.layout
        source, target, is_value = layout.ends[edge]
        if (late := layout.lateness(edge)) > 0:
            hops = layout.hops[layout.tiles[source]][layout.tiles[target]]
            return late * (layout.late_weight + layout.edge_history[edge]) / UNIT + is_value * hops
        if not is_value:
            return 0.0
        return self.router.connect(edge, layout.tiles, layout.times, limit)

    def relocate(self, node: int) -> None:
        layout, router = self.layout, self.router
        edges = self.problem.edges_at[node]
        for edge in edges:
            router.disconnect(edge)
        layout.lift(node)
        costs, first = layout.estimate(node, Q.btemp)
        edges = sorted(
            edges,
            key=lambda e: (
                layout.times[layout.ends[e][1]] + layout.offsets[e]
                if layout.ends[e][0] == node
                else -(10**6)
            ),
        )
        best, chosen, floor = FORBIDDEN, None, None
        for _ in range(Q.k):
            cell = int(costs.argmin())
            if floor is None:
                floor = costs[cell]
            elif costs[cell] >= BARRED / 2 or (costs[cell] - floor) / UNIT > best - Q.slackb * len(
                edges
            ):
                break
            costs[cell] = BARRED
            step, tile = divmod(cell, layout.count)
            layout.tiles[node], layout.times[node] = tile, first + step
            total = sum(map(layout.cell_price, layout.cells(node, tile, first + step))) / UNIT
            total += Q.noise * self.random.random()
            for edge in edges:
                if total >= best or (cost := self.connect(edge, best - total)) is None:
                    total = FORBIDDEN
                    break
                total += cost
            for edge in edges:
                router.disconnect(edge)
            if total < best or chosen is None:
                best, chosen = total, (tile, first + step)
        layout.put(node, *chosen)
        for edge in edges:
            self.connect(edge)

    def negotiate(self, steps: int) -> Mapping | None:
        layout, router, resources, random = self.layout, self.router, self.resources, self.random
        for edge in sorted(range(len(layout.ends)), key=layout.lateness, reverse=True):
            self.connect(edge)
        self.log.append(f"o{len(resources.overused)}")
        bump, every = round(Q.bbump * UNIT), int(Q.bevery * self.size)
        least = 10**9
        for step in range(1, steps):
            faults = len(layout.clashes) + len(layout.late)
            total = faults + len(resources.overused)
            least = min(least, total)
            if not total:
                found = finish(router, layout.tiles, layout.times)
                if isinstance(found, Mapping):
                    self.log.append(step)
                    return found
                self.log.append("reg")
                for pool in (resources.write, resources.read, resources.register):
                    for r in pool[found]:
                        resources.set_history(r, resources.history[r] + 2 * random.random())
                for e in range(len(layout.ends)):
                    if any(router.uses(e, r) for r in resources.write[found]):
                        router.disconnect(e)
                        self.connect(e)
                continue
            pick = int(random.random() * total)
            if pick < faults:
                self.relocate(self.culprit(pick, bump))
            else:
                resource = list(resources.overused)[pick - faults]
                resources.set_history(resource, resources.history[resource] + Q.rbump)
                net = random.choice(router.users[resource])
                edges = [e for e in self.problem.nets[net] if router.uses(e, resource)]
                for edge in edges:
                    router.disconnect(edge)
                for edge in edges:
                    self.connect(edge)
                if resource in resources.overused and random.random() < Q.pmove:
                    self.relocate(self.either(random.choice(edges)))
            if step % every == 0:
                layout.forget(Q.bkeep)
                for resource, history in enumerate(resources.history):
                    if history:
                        resources.set_history(resource, history * Q.bkeep)
            if step % (Q.widen * self.size) == 0:
                self.widen()
        self.log.append(f"B{least}/{faults}+{total - faults}")
        return None

    def run(self) -> Mapping | None:
        self.anneal()
        if (
            not self.settle(Q.asteps * self.size)
            and len(self.layout.clashes) + len(self.layout.late) > 5 + self.size / 30
        ):
            return None
        return self.negotiate(Q.bsteps * self.size)


Q.slackb = 0.3
Q.noise = 0.3
