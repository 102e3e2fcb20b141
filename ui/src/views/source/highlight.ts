// Splits source text into lines of tokens, which are shown as text and never as markup.
import Prism from "prismjs";
import "prismjs/components/prism-c";
import "prismjs/components/prism-cpp";
import "prismjs/components/prism-fortran";
import "prismjs/components/prism-python";

export interface Piece {
  text: string;
  /** Prism's name for the token; empty for plain text. */
  kind: string;
}

/** Tokenising more would freeze the page for seconds. */
const longestHighlighted = 500_000;

const languages: [RegExp, string][] = [
  [/\.c$/, "c"],
  [/\.(cc|cpp|cxx|c\+\+|c|cu|cuh|hip|h|hh|hpp|hxx|tcc|inl)$/i, "cpp"],
  [/\.(f|for|ftn|fpp|f\d\d)$/i, "fortran"],
  [/\.py$/, "python"],
];

function* pieces(stream: Prism.TokenStream, kind: string): Generator<Piece> {
  if (typeof stream === "string") yield { text: stream, kind };
  else if (Array.isArray(stream)) for (const token of stream) yield* pieces(token, kind);
  else yield* pieces(stream.content, stream.type);
}

export function highlight(path: string, source: string): Piece[][] {
  const text = source.replaceAll("\r\n", "\n").replace(/\n$/, "");
  const language = text.length <= longestHighlighted && languages.find(([name]) => name.test(path))?.[1];
  const lines: Piece[][] = [[]];
  for (const piece of pieces(language ? Prism.tokenize(text, Prism.languages[language]) : text, ""))
    piece.text.split("\n").forEach((part, index) => {
      if (index > 0) lines.push([]);
      if (part) lines[lines.length - 1].push({ text: part, kind: piece.kind });
    });
  return lines;
}
