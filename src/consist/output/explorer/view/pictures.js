/** The three pictures of one sample: the truth, the rule's answer, and where they differ. */

import { axes, bayesBoundary, frameOf, graph, MARKED_POINTS, raster, scale, trainingPoints } from "./frame.js";
import { lineKey, patchKey, scaleKey } from "./keys.js";
import { errorColour, etaColour, INK, LABELS, MUTED, voteColour, WHITE } from "./palette.js";
import { fill, marker, polyline, rectangle, stroke, text, within } from "./pen.js";
import { digits, say, whole } from "./words.js";

/** @import {Picture} from "../model/picture.js" */
/** @import {Probe} from "../model/probe.js" */
/** @import {Figure} from "./figures.js" */
/** @import {Frame} from "./frame.js" */
/** @import {Surface} from "./pen.js" */

/** @typedef {(surface: Surface, frame: Frame, picture: Picture) => void} Layer */

const [etaPixel, votePixel, errorPixel] = [etaColour, voteColour, errorColour].map(scale);
const OUTLINED_TREES = 25;
const FLAT_VOTE = 0.3; // how far from ½ a vote is drawn when its majority is not known

/**
 * @param {Picture} picture
 * @param {Probe} probe
 * @param {boolean} stepped whether to show the tree's newest cut
 * @returns {Record<string, Figure>}
 */
export function pictures(picture, probe, stepped) {
  const { problem, rule, m, size, trees } = picture.setting;
  const flat = problem.d === 1;
  /** @type {(...layers: Layer[]) => (surface: Surface) => void} */
  const layered =
    (...layers) =>
    (surface) => {
      const frame = frameOf(surface, problem.law.window);
      within(surface, frame, () => layers.forEach((layer) => layer(surface, frame, picture)));
    };
  /** @type {Layer} */
  const cell = (surface, frame) => cellOfX(surface, frame, picture, probe);
  /** @type {Layer} */
  const point = (surface, frame) => pointX(surface, frame, probe);
  /** @type {(...layers: Layer[]) => Pick<Figure, "paint" | "mark" | "source" | "markSource">} */
  const drawn = (...layers) => ({
    source: picture,
    markSource: `${probe.x} ${stepped}`,
    paint(surface) {
      layered(...layers)(surface);
      axes(surface, frameOf(surface, problem.law.window));
    },
    mark: layered(...(layers.includes(votes) ? (stepped ? [newestCut] : [cell, point]) : [point])),
  });

  const cells = rule === "partition" ? size ** problem.d : size + 1;
  const made =
    rule === "knn"
      ? say("explorer.of_neighbors", { k: whole(size) })
      : trees > 1
        ? say("explorer.of_trees", { n: trees, cells: whole(cells) })
        : say(cells > 1 ? "explorer.of_cells" : "explorer.of_one_cell", { cells: whole(cells) });
  return {
    truth: {
      title: say("explorer.truth"),
      value: say("explorer.bayes_risk", { risk: digits(picture.bayes, 3) }),
      ...drawn(truth, trainingPoints, bayesBoundary),
      keys: [
        flat ? lineKey("η", {}) : scaleKey("η  0", etaColour, "1"),
        lineKey("+1", null, LABELS[1]),
        lineKey("−1", null, LABELS[0]),
        lineKey(say("explorer.boundary"), { dashed: flat }),
      ],
      remark: picture.labels.length < m ? say("explorer.first_points", { shown: whole(picture.labels.length) }) : "",
    },
    rule: {
      title: say("explorer.answer"),
      value: made,
      ...drawn(
        votes,
        outlines,
        ...(m <= MARKED_POINTS ? [trainingPoints] : []),
        bayesBoundary,
        flat ? estimateGraph : voteLabels,
      ),
      keys: [
        rule === "knn" && !flat
          ? scaleKey(say("explorer.votes_minus"), (share) => voteColour(0.5 + Math.sign(share - 0.5) * FLAT_VOTE), "+1")
          : scaleKey(say("explorer.votes_minus"), voteColour, "+1"),
        ...(flat
          ? [
              lineKey(trees > 1 ? say("explorer.share_of_trees") : "η̂", {}),
              lineKey("η", { colour: MUTED, width: 0.07 }),
            ]
          : []),
        ...(picture.hasEmpty ? [patchKey(say("explorer.empty_cell"), WHITE, voteColour(1))] : []),
      ],
      remark: flat
        ? ""
        : say(rule === "knn" ? "explorer.by_neighbors" : trees > 1 ? "explorer.by_trees" : "explorer.by_cells"),
    },
    error: {
      title: say("explorer.errors"),
      value: say("explorer.sample_excess", { excess: digits(picture.excess) }),
      ...drawn(errors, bayesBoundary),
      keys: [scaleKey("|2η − 1|  0", errorColour, "1")],
      remark: trees > 1 ? say("explorer.tree_excess", { excess: digits(picture.treeExcess) }) : say("explorer.cost"),
    },
  };
}

/** @type {Layer} */
function truth(surface, frame, { side, eta }) {
  raster(surface, frame, side, (i) => etaPixel(eta[i]));
  if (!frame.flat) return;
  half(surface, frame);
  stroke(surface, graph(frame, eta), { width: 0.16 });
}

/** @type {Layer} */
function votes(surface, frame, { side, share, setting }) {
  const votesOnly = setting.rule === "knn" && !frame.flat;
  const hatch = votePixel(1);
  raster(surface, frame, side, (i, column, row) => {
    if (Number.isNaN(share[i])) return !frame.flat && (column - row + side) % 12 < 4 ? hatch : 0;
    return votePixel(votesOnly ? 0.5 + (2 * share[i] - 1) * FLAT_VOTE : share[i]);
  });
  if (!frame.flat) return;
  // One row of pixels has no slant, so empty cells on the line are hatched from behind.
  const { left, top, width, height } = frame;
  const lines = new Path2D();
  for (let x = left - height; x < left + width; x += 0.35 * surface.em)
    polyline(
      [
        [x, top + height],
        [x + height, top],
      ],
      lines,
    );
  surface.pen.globalCompositeOperation = "destination-over";
  stroke(surface, lines, { colour: `rgb(${voteColour(1)})`, width: 0.09 });
  surface.pen.globalCompositeOperation = "source-over";
}

/** @type {Layer} */
function outlines(surface, frame, { cells }) {
  const edges = new Path2D();
  if (frame.flat && cells.length > 200) return;
  for (const { box } of cells) rectangle(frame.area(box), edges);
  stroke(surface, edges, {
    colour: `${INK}60`,
    width: Math.min(0.06, 0.6 / Math.sqrt(cells.length ** (frame.flat ? 1.3 : 1))),
  });
}

/** @type {Layer} Where the cells are few, each has its vote written in a corner. */
function voteLabels(surface, frame, { cells }) {
  const { em } = surface;
  for (const { box, vote } of cells.length <= 16 ? cells : []) {
    const area = frame.area(box);
    const [left, top] = [Math.max(area.left, frame.left), Math.max(area.top, frame.top)];
    if (Math.min(area.left + area.width - left, area.top + area.height - top) < 2 * em) continue;
    fill(surface, rectangle({ left, top, width: 1.6 * em, height: 1.15 * em }), "#fffe");
    text(surface, vote ? "+1" : "−1", left + 0.8 * em, top + 0.62 * em, { colour: LABELS[vote].colour, bold: true });
  }
}

/** @type {Layer} */
function estimateGraph(surface, frame, { eta, share }) {
  half(surface, frame);
  stroke(surface, graph(frame, eta), { colour: MUTED, width: 0.07 });
  stroke(surface, graph(frame, share), { width: 0.11 });
}

/** @type {Layer} */
function errors(surface, frame, { side, eta, share }) {
  // An empty cell has a share of NaN, and votes +1.
  raster(surface, frame, side, (i) => (share[i] < 0.5 === eta[i] < 0.5 ? 0 : errorPixel(Math.abs(2 * eta[i] - 1))));
  if (!frame.flat) return;
  // On the line the errors fill the area under |2η − 1|, so whatever lies outside that area is rubbed out.
  const cost = eta.map((value) => Math.abs(2 * value - 1));
  const [left, right, floor] = [frame.left, frame.left + frame.width, frame.y(0)];
  const under = graph(frame, cost);
  [
    [right, frame.y(cost[side - 1])],
    [right, floor],
    [left, floor],
    [left, frame.y(cost[0])],
  ].forEach(([x, y]) => under.lineTo(x, y));
  surface.pen.globalCompositeOperation = "destination-in";
  fill(surface, under, INK);
  surface.pen.globalCompositeOperation = "source-over";
  stroke(
    surface,
    polyline([
      [left, floor],
      [right, floor],
    ]),
    { colour: MUTED, width: 0.05 },
  );
  stroke(surface, graph(frame, cost), { width: 0.1 });
}

/** @type {(surface: Surface, frame: Frame) => void} */
function half(surface, { left, width, y }) {
  stroke(
    surface,
    polyline([
      [left, y(0.5)],
      [left + width, y(0.5)],
    ]),
    { colour: MUTED, width: 0.05 },
  );
}

/** @type {Layer} The leaf that was picked, and the cut through it. */
function newestCut(surface, frame, { lastCut }) {
  if (!lastCut) return;
  const [lower, upper] = lastCut.halves;
  const leaf = frame.area(lower.map(([low], axis) => [low, upper[axis][1]]));
  const cut = frame.area(lower.map(([low, high], axis) => [axis === lastCut.axis ? high : low, high]));
  stroke(surface, rectangle(leaf), { width: 0.12, dashed: true, halo: true });
  stroke(
    surface,
    polyline([
      [cut.left, cut.top],
      [cut.left + cut.width, cut.top + cut.height],
    ]),
    { width: 0.26, halo: true },
  );
}

/** @type {(surface: Surface, frame: Frame, picture: Picture, probe: Probe) => void} */
function cellOfX(surface, frame, { setting }, { x, boxes: [own, ...others] }) {
  for (const box of frame.flat ? [] : others.slice(0, OUTLINED_TREES - 1))
    stroke(surface, rectangle(frame.area(box)), { colour: `${INK}48`, width: 0.05 });
  const outline = new Path2D();
  if (setting.rule === "knn" && !frame.flat) {
    const [across, up] = frame.window.map(([low, high], axis) => (own[axis][1] - x[axis]) / (high - low));
    outline.ellipse(frame.x(x[0]), frame.y(x[1]), across * frame.width, up * frame.height, 0, 0, 2 * Math.PI);
  } else {
    rectangle(frame.area(own), outline);
  }
  stroke(surface, outline, { width: 0.13, halo: true });
}

/** @type {(surface: Surface, frame: Frame, probe: Probe) => void} */
function pointX(surface, frame, { x }) {
  const [left, top] = [frame.x(x[0]), frame.y(frame.flat ? 0.5 : x[1])];
  const spot = marker("circle", left, top, 0.4 * surface.em);
  fill(surface, spot, INK);
  stroke(surface, spot, { colour: "#fff", width: 0.08 });
  text(surface, "x", left, top, { colour: "#fff", bold: true, size: 0.7 });
}
