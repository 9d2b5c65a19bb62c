/**
 * The three pictures of one sample: the truth, the rule's answer, and where they differ. Each has three layers: the
 * colours and lines, then the marks, and the training points on top, so that nothing hides a point that is counted.
 */

import { axes, bayesBoundary, colourTable, frameOf, graph, raster } from "./frame.js";
import { hatchKey, lineKey, scaleKey } from "./keys.js";
import { cellKey, cellOfX, cutKey, newestCut, pointKey, pointX } from "./marks.js";
import { css, errorColour, etaColour, INK, LABELS, MUTED, voteColour } from "./palette.js";
import { fill, line, rectangle, stroke, text, within } from "./pen.js";
import { bootstrapKeys, COUNTABLE_POINTS, dots, markers, pointsOutside } from "./points.js";
import { digits, say, whole } from "./words.js";

/** @import {Picture} from "../model/picture.js" */
/** @import {Probe} from "../model/probe.js" */
/** @import {Setting} from "../model/rules.js" */
/** @import {Figure, Layer} from "./figures.js" */
/** @import {Frame} from "./frame.js" */
/** @import {Surface} from "./pen.js" */

/** @typedef {(surface: Surface, frame: Frame, picture: Picture) => void} Painter */

const [etaPixel, votePixel, errorPixel] = [etaColour, voteColour, errorColour].map(colourTable);
// All are set by eye.
const PLAIN_VOTE = 0.3; // how far from ½ the colour of a vote is, when the size of its majority is not known
const LABELLED_CELLS = 16; // up to this many cells have their votes written in them
const OUTLINED_INTERVALS = 200; // the most cells of a line whose edges are drawn
const HATCH = { period: 12, width: 4, onLine: 0.35 }; // in pixels of the raster, and on a line the period in ems
const THIN = { colour: MUTED, width: 0.05 };

/**
 * Return the three pictures by name.
 * @param {Picture} picture
 * @param {Probe} probe
 * @param {boolean} stepped whether to mark the newest cut, in place of x and its cell
 * @returns {Record<string, Figure>}
 */
export function pictures(picture, probe, stepped) {
  const { problem, rule, m, trees } = picture.setting;
  const [onLine, countable] = [problem.d === 1, m <= COUNTABLE_POINTS];
  const draws = countable ? picture.draws : null;
  /**
   * Return a layer that the painters draw in turn, within the frame.
   * @type {(painters: (Painter | false)[], ...sources: unknown[]) => Layer}
   */
  const layer = (painters, ...sources) => ({
    sources: [picture, ...sources],
    /** Draw the painters, and with the lowest layer the axes. */
    draw(surface) {
      const frame = frameOf(surface, problem.law.window);
      within(surface, frame, () => painters.forEach((paint) => paint && paint(surface, frame, picture)));
      if (painters.includes(bayesBoundary)) axes(surface, frame);
    },
  });
  const markOfX = layer([(surface, frame) => pointX(surface, frame, probe)], String(probe.x));
  /** @type {Painter[]} */
  const marksOfRule = stepped
    ? [newestCut]
    : [(surface, frame) => cellOfX(surface, frame, picture, probe), (surface, frame) => pointX(surface, frame, probe)];
  /**
   * Return the layer of the training points, which is empty if they are too many to count.
   * @param {Uint8Array | null} times how often each point counts, if not once
   */
  const points = (times) => layer([countable && ((surface, frame) => markers(surface, frame, picture, times))]);

  return {
    truth: {
      title: say("explorer.truth"),
      value: say("explorer.bayes_risk", { risk: digits(picture.bayes, 3) }),
      layers: [layer([truth, !countable && dots, bayesBoundary]), markOfX, points(null)],
      keys: [
        onLine ? lineKey("η", {}) : scaleKey("η  0", etaColour, "1"),
        lineKey("+1", null, LABELS[1]),
        lineKey("−1", null, LABELS[0]),
        lineKey(say("explorer.boundary"), { dashed: onLine }),
      ],
      remark: unseenPoints(picture),
    },
    rule: {
      title: say("explorer.answer"),
      value: sizeOfRule(picture.setting),
      layers: [
        layer([votes, !onLine && voteLabels, outlines, bayesBoundary, onLine && estimateGraph]),
        layer(marksOfRule, String(probe.x), stepped),
        points(draws),
      ],
      keys: [
        scaleKey(
          say(trees > 1 ? "explorer.trees_minus" : "explorer.votes_minus"),
          rule === "knn" && !onLine ? plainVoteColour : voteColour,
          "+1",
        ),
        ...(onLine ? [lineKey(trees > 1 ? say("explorer.share_of_trees") : "η̂", {}), lineKey("η", THIN)] : []),
        ...(picture.hasEmpty ? [hatchKey(say("explorer.empty_cell"), voteColour(1))] : []),
        ...(stepped ? [cutKey(picture)] : [pointKey(), cellKey(picture)]),
        ...(draws ? bootstrapKeys(trees) : []),
      ],
      remark:
        onLine || draws || picture.hasEmpty || stepped || trees > 1 // their keys need the room
          ? ""
          : say(rule === "knn" ? "explorer.by_neighbors" : "explorer.by_cells"),
    },
    error: {
      title: say("explorer.errors"),
      value: say("explorer.sample_excess", { excess: digits(picture.excess) }),
      layers: [layer([errors, bayesBoundary]), markOfX],
      keys: [scaleKey("|2η − 1|  0", errorColour, "1"), pointKey()],
      remark: trees > 1 ? say("explorer.tree_excess", { excess: digits(picture.treeExcess) }) : say("explorer.cost"),
    },
  };
}

/**
 * Return the words for how many cells, trees or neighbours a rule has.
 * @param {Setting} setting
 */
function sizeOfRule({ rule, size, trees, problem }) {
  if (rule === "knn") return say("explorer.of_neighbors", { k: whole(size) });
  const cells = rule === "partition" ? size ** problem.d : size + 1;
  if (trees > 1) return say("explorer.of_trees", { n: trees, cells: whole(cells) });
  return say(cells > 1 ? "explorer.of_cells" : "explorer.of_one_cell", { cells: whole(cells) });
}

/**
 * Return the words for the training points that are not drawn, or nothing if all are.
 * @param {Picture} picture
 */
function unseenPoints(picture) {
  const shown = picture.labels.length;
  if (shown < picture.setting.m) return say("explorer.first_points", { shown: whole(shown) });
  const outside = pointsOutside(picture);
  return outside ? say("explorer.points_outside", { outside: whole(outside) }) : "";
}

/**
 * Return the colour of a vote whose majority is not known.
 * @param {number} share
 */
const plainVoteColour = (share) => voteColour(share < 0.5 ? 0.5 - PLAIN_VOTE : 0.5 + PLAIN_VOTE);

/**
 * Colour each place by η. On a line, also draw its graph.
 * @type {Painter}
 */
function truth(surface, frame, { side, eta }) {
  raster(surface, frame, side, (i) => etaPixel(eta[i]));
  if (!frame.onLine) return;
  level(surface, frame, 0.5);
  stroke(surface, graph(frame, eta), { width: 0.16 });
}

/**
 * Colour each place by the rule's vote, and hatch the empty cells.
 * @type {Painter}
 */
function votes(surface, frame, { side, share, setting }) {
  const votesOnly = setting.rule === "knn" && !frame.onLine;
  const hatch = votePixel(1);
  raster(surface, frame, side, (i, column, row) => {
    if (Number.isNaN(share[i])) return !frame.onLine && (column - row + side) % HATCH.period < HATCH.width ? hatch : 0;
    return votePixel(votesOnly ? 0.5 + (2 * share[i] - 1) * PLAIN_VOTE : share[i]);
  });
  if (!frame.onLine) return;
  // One row of pixels has no slant, so empty cells on the line are hatched from behind.
  const { left, top, width, height } = frame;
  const lines = new Path2D();
  for (let x = left - height; x < left + width; x += HATCH.onLine * surface.em) {
    line(x, top + height, x + height, top, lines);
  }
  surface.pen.globalCompositeOperation = "destination-over";
  stroke(surface, lines, { colour: css(voteColour(1)), width: 0.09 });
  surface.pen.globalCompositeOperation = "source-over";
}

/**
 * Draw the edges of the cells, more thinly the more there are.
 * @type {Painter}
 */
function outlines(surface, frame, { cells }) {
  if (frame.onLine && cells.length > OUTLINED_INTERVALS) return;
  const edges = new Path2D();
  for (const { box } of cells) rectangle(frame.area(box), edges);
  const width = Math.min(0.06, 0.6 / Math.sqrt(cells.length ** (frame.onLine ? 1.3 : 1)));
  stroke(surface, edges, { colour: `${INK}60`, width });
}

/**
 * Where the cells are few, write each one's vote faintly across it, below its points and the Bayes boundary.
 * @type {Painter}
 */
function voteLabels(surface, frame, { cells }) {
  for (const { box, vote } of cells.length <= LABELLED_CELLS ? cells : []) {
    const { left, top, width, height } = frame.area(
      box.map(([low, high], axis) => [Math.max(low, frame.window[axis][0]), Math.min(high, frame.window[axis][1])]),
    );
    const size = Math.min(width / 2, height, frame.width / 9) / surface.em;
    const style = { colour: `${LABELS[vote].colour}50`, bold: true, size };
    if (size >= 0.8) text(surface, vote ? "+1" : "−1", left + width / 2, top + height / 2, style);
  }
}

/**
 * On a line, draw the graph of the rule's estimate over that of η.
 * @type {Painter}
 */
function estimateGraph(surface, frame, { eta, share }) {
  level(surface, frame, 0.5);
  stroke(surface, graph(frame, eta), THIN);
  stroke(surface, graph(frame, share), { width: 0.11 });
}

/**
 * Colour the places where the rule differs from the Bayes rule, by the cost |2η − 1| of that.
 * @type {Painter}
 */
function errors(surface, frame, { side, eta, share }) {
  // An empty cell has a share of NaN, and votes +1.
  raster(surface, frame, side, (i) => (share[i] < 0.5 === eta[i] < 0.5 ? 0 : errorPixel(Math.abs(2 * eta[i] - 1))));
  if (!frame.onLine) return;
  // On the line the errors fill the area under |2η − 1|, so whatever lies outside that area is rubbed out.
  const cost = eta.map((value) => Math.abs(2 * value - 1));
  const under = graph(frame, cost);
  under.lineTo(frame.left + frame.width, frame.y(cost[side - 1]));
  under.lineTo(frame.left + frame.width, frame.y(0));
  under.lineTo(frame.left, frame.y(0));
  under.lineTo(frame.left, frame.y(cost[0]));
  surface.pen.globalCompositeOperation = "destination-in";
  fill(surface, under, INK);
  surface.pen.globalCompositeOperation = "source-over";
  level(surface, frame, 0);
  stroke(surface, graph(frame, cost), { width: 0.1 });
}

/**
 * On a line, draw a thin level rule at this probability.
 * @type {(surface: Surface, frame: Frame, probability: number) => void}
 */
function level(surface, { left, width, y }, probability) {
  stroke(surface, line(left, y(probability), left + width, y(probability)), THIN);
}
