import assert from "node:assert/strict";
import { test } from "node:test";
import { COLS, contents, FarTerminal, newTerminal, parse } from "./far-terminal.mjs";

const ECHOED = 101;

function seeded(seed) {
  let state = Math.imul(seed, 0x9e3779b1);
  const below = (limit) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * limit);
  };
  const pick = (choices) => choices[below(choices.length)];
  const word = (letters, longest) => Array.from({ length: 1 + below(longest) }, () => pick(letters)).join("");
  return { below, pick, word };
}

/** Delivers output as it comes, in batches, or as snapshots. Returns a terminal that no predictor has seen. */
function deliver(far, mode) {
  const plain = newTerminal();
  parse(plain, "$ ");
  let held = "";
  far.arrive = (output) => {
    parse(plain, output);
    if (mode === "live") return output;
    if (!held && output) far.after(33, () => far.print(""));
    held += output;
    if (output) return "";
    const { lines, x, y } = contents(plain);
    const bytes = mode === "batches" ? held : `\x1bc${lines.join("\r\n")}\x1b[${y + 1};${x + 1}H`;
    held = "";
    return bytes;
  };
  return plain;
}

/** A shell in which every command asks for a password, until which the terminal echoes. */
function askingShell(far, { pick, word }) {
  let [state, mask] = ["shell", ""];
  const ask = (prompt) => () => {
    [state, mask] = ["asking", pick(["", "", "*", "•"])];
    far.print(prompt);
  };
  far.program = (key) => {
    if (state === "asking") {
      far.print(key === "\r" ? "\r\n$ " : mask);
      if (key === "\r") state = "shell";
    } else if (key === "\r") {
      far.print("\r\n");
      state = "starting";
      const prompt = pick(["", "a", "b", "Password: ", "a: a\b", "*"]);
      far.after(pick([0, 0, 20, 300, 900]), ask(prompt));
    } else if (key === "\t") far.print(word("ab", 2));
    else far.print(key === "\x7f" ? "\b \b" : key);
  };
  return () => state;
}

test("no password is shown, and the terminal is left alone", () => {
  let [keys, predicted] = [0, 0];
  for (let seed = 1; seed <= 300; seed++) {
    const random = seeded(seed);
    const { below, pick, word } = random;
    const far = new FarTerminal();
    const [delay, jitter, stalls] = [pick([1, 40, 50, 50, 150, 400]), pick([1, 1, 30]), pick([false, false, true])];
    far.delay = () => delay + below(jitter) + (stalls && below(12) === 0 ? below(5000) : 0);
    const plain = deliver(far, pick(["live", "live", "batches", "snapshots"]));
    const state = askingShell(far, random);
    const pause = () => pick([5, 60, delay, 2 * delay + 40, 4 * delay]);

    for (let command = 0; command < 3; command++) {
      // Passwords are made of what commands and prompts are, so that every coincidence happens.
      far.check = () => {};
      for (const key of word("aaabb", 6) + pick(["", "", "\t", "a\x7f"])) {
        far.type(key);
        keys++;
        if (far.predicted.endsWith(key)) predicted++;
        far.wait(pause());
      }
      far.check = () => assert.equal(far.predicted, "", `seed ${seed}`);
      far.type("\r", pick([pause(), 1500]));
      for (const key of word("aab*", 8)) far.type(key, pause());
      while (state() !== "asking") far.wait(100);
      far.type("\r");
      while (state() !== "shell") far.wait(100);
      far.wait(pick([0, 2 * delay, 6000]));
    }
    far.wait(60_000);
    const trimmed = (terminal) => contents(terminal).lines.map((line) => line.trimEnd());
    assert.deepEqual(trimmed(far.terminal), trimmed(plain), `seed ${seed}`);
  }
  assert.ok(predicted > keys / 8, `only ${predicted} of ${keys} keys were predicted`);
});

/** Redraws its whole line for each key, in two pieces. */
function editor(far, { before = "", after = "", suggestion = "", painted = false }) {
  const draw = () => {
    const rest = after || (suggestion.startsWith(before) ? `\x1b[90m${suggestion.slice(before.length)}` : "");
    const line = `\x1b[H$ \x1b[3${before.length % 7}m${before}\x1b[m`;
    return painted ? `\x1b[?25l${line}\x1b[7m \x1b[m\r\nhints` : `${line}\x1b7${rest}\x1b[m\x1b8`;
  };
  parse(far.terminal, draw());
  far.program = (key) => {
    before = key === "\x7f" ? before.slice(0, -1) : before + key;
    far.print("\x1b[H\x1b[J");
    far.print(draw());
  };
}

test("in a line editor, the user sees at once what the row will be", () => {
  for (let seed = 1; seed <= 200; seed++) {
    const { pick, below } = seeded(seed);
    const far = new FarTerminal();
    const shape = pick([{}, { before: "pre", after: "post fix" }, { suggestion: "quick" }, { painted: true }]);
    editor(far, shape);
    far.type("q", ECHOED);
    let typed = "q";
    for (let count = 0; count < 10; count++) {
      const key = typed && below(4) === 0 ? "\x7f" : pick("abc /日");
      typed = key === "\x7f" ? typed.slice(0, -1) : typed + key;
      const want = `$ ${shape.before ?? ""}${typed}|${shape.after ?? ""}`;
      const { seen } = far.type(key);
      assert.equal(shape.suggestion ? seen.slice(0, want.length) : seen, want, `seed ${seed}`);
      far.wait(pick([7.13, 31.7, 73.1]));
    }
    assert.equal(far.wait(ECHOED).guess, undefined);
  }
});

test("it follows the echo's time, with hysteresis", () => {
  const far = new FarTerminal();
  const predictsAt = (roundTrip) => {
    far.delay = () => roundTrip / 2;
    const { predicted } = far.type("abcd", 500).type("e");
    far.wait(500);
    return predicted === "e";
  };
  assert.deepEqual([2, 40, 300, 40, 20, 40].map(predictsAt), [false, false, true, true, false, false]);
});

test("on a fast link, no row is read after the first echo", () => {
  const far = new FarTerminal();
  far.delay = () => 1;
  far.type("a", 50);
  far.screen.row = () => assert.fail("a row was read");
  far.type("nother line", 50);
});

test("unexpected output hides them at once", () => {
  const far = new FarTerminal().type("a", ECHOED);
  far.print("\r\nPassword: ");
  assert.equal(far.wait(10).type("b").predicted, "b");
  assert.equal(far.wait(41).predicted, "");
});

test("the echo of a key from before an interruption is not fresh", () => {
  const far = new FarTerminal().type("a", ECHOED).type("b");
  far.predictor.interrupt();
  assert.equal(far.wait(ECHOED).type("c").guess, undefined);
});

test("a completion that comes late is not the echo of a password", () => {
  const far = new FarTerminal().type("s", ECHOED);
  far.program = () => {};
  far.type("\t\r", 1000).type("u");
  far.print("u");
  assert.equal(far.wait(51).type("v").guess, undefined);
});

test("a letter that comes long after its key is not its echo", () => {
  const far = new FarTerminal().type("abc", ECHOED);
  far.program = () => {};
  far.type("d", 1000).print("d");
  assert.equal(far.wait(51).type("e").guess, undefined);
});

test("predictions lapse when echo stops", () => {
  const far = new FarTerminal().type("a", ECHOED);
  far.program = () => {};
  assert.equal(far.type("bc", 100).predicted, "bc");
  assert.equal(far.wait(51).predicted, "");
  assert.equal(far.type("d").predicted, "");
});

test("they hide until a fresh character has echoed", () => {
  const causes = {
    "a control key": (far) => far.predictor.sent("\x01", true, far.now),
    "a paste": (far) => far.predictor.sent("p", false, far.now),
    "an interruption": (far) => far.predictor.interrupt(),
    "unexpected output": (far) => {
      far.print("?");
      far.wait(51);
    },
    "Backspace into the prompt": (far) => far.type("\x7f\x7f"),
  };
  for (const [name, cause] of Object.entries(causes)) {
    const far = new FarTerminal().type("a", ECHOED);
    far.program = (key) => far.print(key === "\x7f" ? "\b \b" : key);
    cause(far);
    assert.equal(far.type("b").guess, undefined, name);
    assert.equal(far.wait(ECHOED).type("c", ECHOED).type("d").predicted, "d", name);
  }
});

test("what only looks like an echo is none", () => {
  const lookalikes = {
    "a cursor that moves over the letter": ["hello\b\b\b", "\x1b[C"],
    "concealed text": ["$ \x1b[8m", "l"],
    "text in its background's colour": ["$ \x1b[30;40m", "l"],
  };
  for (const [name, [screen, answer]] of Object.entries(lookalikes)) {
    const far = new FarTerminal(screen);
    far.program = () => far.print(answer);
    assert.equal(far.type("l", ECHOED).type("l").guess, undefined, name);
  }
});

test("a command's first line of input is not predicted without a prompt, but its second is", () => {
  const far = new FarTerminal();
  far.program = (key) => far.print(key === "\r" ? "\r\n" : key);
  assert.equal(far.type("cat\rab", ECHOED).type("c").predicted, "");
  assert.equal(far.wait(ECHOED).type("\rd", ECHOED).type("e").predicted, "e");
});

test("they stop short of the right margin, and resume after it", () => {
  const far = new FarTerminal("$".repeat(COLS - 4));
  far.type("\r", ECHOED);
  parse(far.terminal, `\x1b[${COLS - 3}G`);
  far.predictor.parsed(far.now);
  assert.equal(far.type("a", ECHOED).type("b日cd").predicted, "b");
  assert.equal(far.wait(ECHOED).type("e", ECHOED).type("f").predicted, "f");
});
