// The POP efficiencies, as commands give them and as views name them.

export const efficiencies = [
  { id: "parallel", title: "Parallel efficiency", meaning: "Mean computation ÷ time" },
  { id: "load_balance", title: "Load balance", meaning: "Mean computation ÷ the longest" },
  { id: "communication", title: "Communication", meaning: "Longest computation ÷ time" },
] as const;

export type Efficiency = Record<(typeof efficiencies)[number]["id"], number | null> & {
  run: string;
  ranks: number;
  time_s: number;
};
