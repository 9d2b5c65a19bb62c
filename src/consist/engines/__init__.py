"""The engines, by name. `sample` fits a rule to drawn training sets, and `cells` integrates the training set out."""

from consist.engines.base import Engine
from consist.engines.cells.engine import CellsEngine
from consist.engines.sample import SampleEngine

ENGINES: dict[str, Engine] = {"sample": SampleEngine(), "cells": CellsEngine()}
