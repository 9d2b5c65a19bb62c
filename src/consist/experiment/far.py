"""A curve's rule far beyond the run's own sample sizes, for its outlook."""

from dataclasses import replace

from consist.config.options import Options
from consist.experiment.drafts import CurveSpec
from consist.experiment.outlook import same_cells
from consist.experiment.probes import Pilot
from consist.messages import ConfigError
from consist.rules.parts.recipe import Rule

_TEST_POINTS = 2048


def far_probes(draft: CurveSpec, options: Options) -> list[Pilot]:
    """Under `cells`, at the three largest sizes 10^(4j), 10^(5j) and 10^(6j) that it takes. There may be none.

    Cells that stay as they are end at their approximation error, which shows only once they are very full.
    """
    draft = replace(draft, entry=replace(draft.entry, engine="cells"))
    options = replace(options, test_points=_TEST_POINTS)

    def at(j: int) -> list[Rule]:
        try:
            return [draft.rule(10 ** (i * j), options) for i in (4, 5, 6)]
        except ConfigError:
            return []

    if not (rules := at(3) or at(2)) or rules[-1].m < options.m[-1]:
        return []
    if same_cells(rules) and same_cells([*rules, *(farther := at(9))]):
        rules = farther or rules
    problem = draft.variant.problem
    return [Pilot(draft.key(rule, options), rule, problem, "cells", options.seed, _TEST_POINTS) for rule in rules]
