"""Ranks the places where the backtracking search may put an op."""

from __future__ import annotations

from typing import NamedTuple


class Award(NamedTuple):
    """What one unit of each term takes off a place's award."""

    producers: float = 1.0
    """For each link between it and an op that feeds this one."""
    carried_consumers: float = 1.0
    """For each link between it and a placed op that this one feeds in a later round."""
    time: float = 1.5
    """For each step away from the one that the shortest schedule gives the op."""
    criticality: float = 4.0
    """For using up all the slack that the op's recurrences have left."""
    utilization: float = 1.5
    """For a tile whose slots are all taken, or promised to ops that run nowhere else."""
    congestion: float = 2.0
    """For a tile whose outgoing links are all taken when the result is ready."""
    stalls: float = 12.0
    """For making the banks stall the array for one more cycle in each round."""

    def of_tile(self, from_producers: int, to_consumers: int, load: float) -> float:
        distance = self.producers * from_producers + self.carried_consumers * to_consumers
        return -distance - self.utilization * load

    def of_step(self, delay: int, slack_used: float) -> float:
        return -self.time * abs(delay) - self.criticality * slack_used
