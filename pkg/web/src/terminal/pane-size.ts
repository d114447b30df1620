// The size of window in which one pane has the size that is wanted, so that tmux's layout need not be changed.
import type { Layout, PaneInfo } from "../api/frames";
import type { Size } from "../api/http";
import { clampCells } from "./geometry";

// tmux would squeeze a neighbour to one column, and rewrap its history into more rows than it keeps.
const SMALLEST_NEIGHBOUR: Size = { cols: 20, rows: 4 };

type Axis = keyof Size;
const START = { cols: "x", rows: "y" } as const;

export function windowSizeFor(layout: Layout, shown: PaneInfo, wanted: Size): Size {
  const along = (axis: Axis) => {
    const growth = (pane: PaneInfo, cells: number) => (cells - pane[axis]) * sharers(layout.panes, pane, axis);
    const least = (pane: PaneInfo) => (pane === shown ? wanted[axis] : Math.min(pane[axis], SMALLEST_NEIGHBOUR[axis]));
    return clampCells(layout[axis] + Math.max(...layout.panes.map((pane) => growth(pane, least(pane)))));
  };
  return { cols: along("cols"), rows: along("rows") };
}

/** By how many cells the window must grow for the pane to grow by one: tmux deals them out evenly at each split. */
function sharers(panes: PaneInfo[], pane: PaneInfo, axis: Axis): number {
  for (const split of ["cols", "rows"] as const) {
    const parts = cut(panes, split);
    const own = parts.find((part) => part.includes(pane));
    if (own && parts.length > 1) return (split === axis ? parts.length : 1) * sharers(own, pane, axis);
  }
  return 1;
}

/** Parts the panes at each border that runs through all of them. */
function cut(panes: PaneInfo[], axis: Axis): PaneInfo[][] {
  const start = START[axis];
  const parts: PaneInfo[][] = [];
  let reach = -1;
  for (const pane of panes.toSorted((a, b) => a[start] - b[start])) {
    if (pane[start] > reach) parts.push([]);
    parts.at(-1)?.push(pane);
    reach = Math.max(reach, pane[start] + pane[axis]);
  }
  return parts;
}
