// Lays out a call tree as the frames of a flame graph.

/** A row of the table `tree`, where a parent comes before its children and `id` is the row's index. */
export interface TreeNode {
  id: number;
  parent: number | null;
  depth: number;
  name: string;
  site: string | null;
  calls: number | null;
  total_s: number;
  self_s: number;
  mpi: boolean;
}

export interface Frame extends TreeNode {
  /** Names the call path, and unlike `id` stays the same when the selection changes. */
  key: string;
  /** The time to its left. */
  offset_s: number;
}

function hash(text: string): string {
  let value = 0;
  for (let at = 0; at < text.length; ++at) value = (Math.imul(value, 31) + text.charCodeAt(at)) >>> 0;
  return value.toString(36);
}

export function layOut(tree: TreeNode[]): Frame[] {
  const frames: Frame[] = [];
  const nextOffset_s = new Map<number | null, number>();
  for (const node of tree) {
    const offset_s = nextOffset_s.get(node.parent) ?? 0;
    nextOffset_s.set(node.parent, offset_s + node.total_s).set(node.id, offset_s);
    // A function's site is its costliest line, which varies with the selection; a call's does not.
    const path = [
      node.parent === null ? "" : frames[node.parent].key,
      node.name,
      node.calls ? node.site : "",
    ];
    frames.push({ ...node, offset_s, key: hash(path.join(";")) });
  }
  return frames;
}

/** `focus` with the frames that lead to it and those beneath it. */
export function framesAround(frames: Frame[], focus: Frame): Frame[] {
  let end = focus.id + 1;
  while (end < frames.length && frames[end].depth > focus.depth) ++end;
  const shown = frames.slice(focus.id, end);
  while (shown[0].parent !== null) shown.unshift(frames[shown[0].parent]);
  return shown;
}
