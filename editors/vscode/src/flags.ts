/** What the user types into a prompt, as flags of the command. The command reads the values. */

/** Spaces end a word, except in quotes or brackets, and beside a sign that joins its parts. */
const WORD =
  /(?:"[^"]*"|'[^']*'|\([^)]*\)|\[[^\]]*\]|(?<=\d)\s*(?:[,×*]\s*|x\s+)(?=-?\d)|\s*[:=]\s*|\S)+/g;
const TYPE = /^[A-Za-z][\w.]*$/;
const UNTYPED_SHAPE = /^(\w+\s*=\s*)?[\d([][^:=;]*$/;

interface Word {
  flag?: string;
  value: string;
}

/** Only the `allowed` flags pass, so that a prompt cannot make the command write a file. */
function wordsOf(typed: string, allowed: string[]): Word[] {
  const words = (typed.normalize("NFKC").match(WORD) ?? []).map((word) => word.replace(/,$/, ""));
  const found: Word[] = [];
  for (let word; (word = words.shift()) !== undefined;) {
    const [, flag, joined] = /^(--?[A-Za-z][\w-]*)(?:=(.*))?$/s.exec(word) ?? [];
    if (flag && !allowed.includes(flag))
      throw new SyntaxError(`${flag} cannot be given here; the flags are ${allowed.join(", ")}`);
    const value = flag ? (joined ?? words.shift()) : word;
    if (value === undefined) throw new SyntaxError(`${flag} needs a value`);
    if (value) found.push({ flag, value: value.replace(/^(["'])(.*)\1$/s, "$2") });
  }
  return found;
}

/** Each word is an input. A type alone belongs to the shapes before it that have none. */
export function caseFlags(typed: string): string[] {
  const words: Word[] = [];
  for (const word of wordsOf(typed, ["--input", "--shape", "--output", "--attr", "--dtype"])) {
    if (word.flag || !TYPE.test(word.value) || /^(none|null)$/i.test(word.value)) {
      words.push(word);
      continue;
    }
    const shapes = words.filter(({ value }) => UNTYPED_SHAPE.test(value));
    const untyped = shapes.filter(({ flag }) => flag !== "--attr");
    if (!untyped.length) throw new SyntaxError(`${word.value} does not follow a shape`);
    for (const each of untyped) each.value += `:${word.value}`;
  }
  if (!words.length) throw new SyntaxError("Type at least one tensor");
  return words.map(({ flag = "--input", value }) => `${flag}=${value}`);
}

/** Each word is a constant to vary. */
export function searchFlags(typed: string): string[] {
  const words = wordsOf(typed, ["--vary", "--trials", "--seed"]);
  return words.map(({ flag = "--vary", value }) => `${flag}=${value}`);
}

/** Why `read` refuses the text, for a prompt. */
export function faultIn(typed: string, read: (typed: string) => unknown): string | undefined {
  try {
    read(typed);
    return undefined;
  } catch (error) {
    return (error as Error).message;
  }
}
