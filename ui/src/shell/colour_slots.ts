// Colours for names that come and go, such as states or the functions in sight.

/** Gives each new name the first slot that no present name has. The others keep theirs in `slots`. */
export function assignSlots(slots: Map<string, number>, names: string[]): void {
  const taken = new Set<number | undefined>();
  const lacking = names.filter((name) => {
    const keeps = slots.has(name) && !taken.has(slots.get(name));
    taken.add(slots.get(name));
    return !keeps;
  });
  let free = 0;
  for (const name of lacking) {
    while (taken.has(free)) ++free;
    slots.set(name, free++);
  }
}
