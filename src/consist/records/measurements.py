"""What the workers send back. The store keeps each as JSON, so a new field needs a default and none may be renamed."""

import base64
import zlib
from dataclasses import dataclass
from typing import Any

import numpy as np

from consist.common.arrays import Array


@dataclass(frozen=True, slots=True)
class Measurement:
    """One replicate of a rule's excess risk. An engine leaves out what it does not know."""

    excess: float
    tree_excess: float | None = None  # of a forest's single trees
    vote_variance: float | None = None  # of the excess, from label noise alone
    integration_error: float | None = None  # the excess's bias from inexact cell means
    sides: int | None = None  # bit 0: some test point had η > ½; bit 1: some had η < ½
    sparse_excess: float | None = None  # only in old stores: the part that is due to nearly empty cells
    gaussian_excess: float | None = None  # the part of a forest's excess that rests on a Gaussian step
    gaussian_error: float | None = None  # a rough size of that step's error
    squared_bias: float | None = None  # under squared loss, it and the variance add up to the excess
    variance: float | None = None
    unresolved: float | None = None  # a bound on the loss that enclosures show to be possible, but too fine to measure
    unseen: float | None = None  # the largest loss that the search could well have missed; None without enclosures
    squared_range: float | None = None  # of a real f with no enclosure, over the test points
    warnings: list[str] | None = None  # that the user's rule gave
    recorded: dict[str, float] | None = None  # its own measurements
    empty_loss: float | None = None  # of a grid none of whose cells was empty: what empty cells cost on average
    chosen: float | None = None  # the value that cross-validation gave the rule's parameter


@dataclass(frozen=True, slots=True)
class Diagnosis:
    """One replicate of the quantities in the proof of consistency, such as a cell's diameter and its count."""

    means: dict[str, float]
    counts: list[int]  # some values of N and of T, since quantiles do not average
    depths: list[int] | None = None


@dataclass(frozen=True, slots=True)
class ErrorParts:
    """One replicate of the two parts of the excess under squared loss, each a mean over the test points."""

    squared_bias: float
    variance: float


@dataclass(frozen=True, slots=True)
class PointValues:
    """One replicate at the points that `at` names. Each list has the shape of η there, with NaN where undefined."""

    truth: list[Any]
    values: dict[str, list[Any]]  # as `Engine.at_points` names them


@dataclass(frozen=True)
class Risks:
    """A problem's Bayes risk R*, with its standard error and the method that found it."""

    bayes_risk: float
    std_error: float
    method: str
    cover_hart: float  # the limit of 1-NN's excess


@dataclass(frozen=True)
class Background:
    """η on a grid of pixels."""

    shape: list[int]
    window: list[list[float]]
    eta: str
    offset: float | None = None  # taken from a real f before it is stored, so that 1e6 + sin(x1) keeps its digits


@dataclass(frozen=True)
class Picture:
    """One fitted rule, with a byte for each pixel.

    Bit 0 is the vote for +1, bit 1 marks the edge of a cell, and with several classes bits 2 to 7 hold the class.
    """

    pixels: str
    estimate: str | None = None  # under squared loss, η̂ or f̂ less the background's offset, as "<f4" at each pixel


Record = Measurement | Diagnosis | ErrorParts | PointValues | Risks | Background | Picture


def as_json(record: Record) -> dict[str, object]:
    """Return the record's fields by name, without those that are None."""
    return {name: value for name in record.__dataclass_fields__ if (value := getattr(record, name)) is not None}


def encode(pixels: Array) -> str:
    """Return the array's bytes, compressed, as text that JSON can hold."""
    return base64.b64encode(zlib.compress(pixels.tobytes())).decode()


def decode(text: str, dtype: str, shape: list[int]) -> Array:
    """Return the array that `encode` made this text from, given its type and shape."""
    return np.frombuffer(zlib.decompress(base64.b64decode(text)), dtype).reshape(shape)
