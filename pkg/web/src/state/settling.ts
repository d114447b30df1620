/** The verbs and selections that a tab has sent, and its layout does not show yet. */
export class Settling {
  /** One of them may make another pane the active one. */
  moving = false;
  /** Copy mode or a question opens after them, and the next keys are meant for that. */
  opening = false;
  private count = 0;
  private waiting: (() => void)[] = [];

  get over(): boolean {
    return this.count === 0;
  }

  sent(): void {
    this.count++;
  }

  /** Calls `first` ahead of those that wait, if this was the last. */
  done(first: () => void): void {
    if (--this.count > 0) return;
    const waiting = this.waiting;
    this.forget();
    first();
    for (const then of waiting) then();
  }

  whenOver(then: () => void): void {
    if (this.over) then();
    else this.waiting.push(then);
  }

  forget(): void {
    this.count = 0;
    this.moving = this.opening = false;
    this.waiting = [];
  }
}
