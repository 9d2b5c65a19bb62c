"""From a problem, a rule, m and the random streams to one replicate's measurements.

An engine is a module with VERSION, measure, diagnose, cost and shared_cost.
"""

from types import ModuleType

from consist.engines import cells, sample

ENGINES: dict[str, ModuleType] = {"sample": sample, "cells": cells}
