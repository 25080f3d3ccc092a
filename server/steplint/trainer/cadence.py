"""Where optimizer steps fall among the batches of a run that never ends, in closed form.

A position is a number of batches trained on since the start. Steps count from 1.
"""

from math import lcm
from typing import NamedTuple


def ceil_div(dividend: int, divisor: int) -> int:
    return -(-dividend // divisor)


class Cadence(NamedTuple):
    length: int  # batches in an epoch, as planned
    fetched: int  # how many of them are trained on; at least 1
    accumulation: int
    batch: int  # examples in a full batch, over all devices
    last_batch: int  # examples in the last batch that an epoch fetches
    runs_on: bool  # the accumulation counter is not reset between epochs
    closes: bool  # an epoch's last fetched batch always ends a step

    def steps_by(self, position: int) -> int:
        """How many steps have been taken at `position`."""
        epochs, within = divmod(position, self.fetched)
        if not self.runs_on:
            return epochs * self._steps_an_epoch + within // self.accumulation
        closing = epochs - position // lcm(self.fetched, self.accumulation) if self.closes else 0
        return position // self.accumulation + closing

    def position_of(self, step: int) -> int:
        """Where `step` is taken, which it must be some time; 0 for step 0."""
        fetched, accumulation = self.fetched, self.accumulation
        if step == 0 or (self.runs_on and not self.closes):
            return step * accumulation
        if not self.runs_on:
            epochs, earlier = divmod(step - 1, self._steps_an_epoch)
            return epochs * fetched + min((earlier + 1) * accumulation, fetched)
        # Steps fall on the multiples of two numbers, in a pattern that repeats.
        period = lcm(fetched, accumulation)
        periods, rest = divmod(step, self.steps_by(period))
        both = fetched + accumulation
        return periods * period + min(
            fetched * ceil_div(rest * accumulation, both), accumulation * ceil_div(rest * fetched, both)
        )

    def epoch_at(self, step: int) -> float:
        """`state.epoch` after `step`."""
        if step == 0:
            return 0.0
        epochs, earlier = divmod(self.position_of(step) - 1, self.fetched)
        return epochs + (earlier + 1) / self.length

    def examples_in(self, steps: int) -> int:
        """The examples in the first `steps` steps together."""
        position = self.position_of(steps)
        return position * self.batch - position // self.fetched * (self.batch - self.last_batch)

    def extremes(self, steps: int) -> tuple[int, int]:
        """The smallest and the largest of the first `steps` steps."""
        if steps == 0:
            return 0, 0
        # Any other step is the size of one of these, but for the slivers below.
        last_of_epoch = self.steps_by(self.fetched)
        unlike = {step for step in (1, last_of_epoch, last_of_epoch + 1) if 1 <= step <= steps}
        sizes = [self.examples_in(step) - self.examples_in(step - 1) for step in unlike]
        if self.runs_on and self.closes:
            sizes += self._least_slivers(self.position_of(steps))
        return min(sizes), max(sizes)

    @property
    def _steps_an_epoch(self) -> int:
        return ceil_div(self.fetched, self.accumulation) if self.closes else self.fetched // self.accumulation

    def _least_slivers(self, end: int) -> list[int]:
        """A running counter cuts epochs shorter than itself in two: the least head and tail up to `end`."""
        fetched, accumulation = self.fetched, self.accumulation
        head = _least_residue(accumulation, fetched, end // accumulation)
        tail = _least_residue(-accumulation, fetched, (end - 1) // accumulation)
        heads = [head * self.batch] if head else []
        return heads + ([(tail - 1) * self.batch + self.last_batch] if tail else [])


def _least_residue(stride: int, modulus: int, count: int) -> int:
    """The least of `stride × j mod modulus` above 0, for j from 1 to `count`; 0 if there is none.

    Euclid's algorithm, on the closest approaches to a multiple of `modulus` from above and below.
    """
    above, above_at = stride % modulus, 1
    below, below_at = modulus, 0
    if count < 1:
        return 0
    while above and above != below and above_at + below_at <= count:
        if below > above:
            times = (below - 1) // above
            below, below_at = below - times * above, below_at + times * above_at
        else:
            times = min((above - 1) // below, (count - above_at) // below_at)
            above, above_at = above - times * below, above_at + times * below_at
    return above
