/** Runs only the latest job for each key: one that waits is dropped, one that runs is aborted. */
export class Scheduler<Key> {
  private readonly latest = new Map<Key, AbortController>();

  schedule(key: Key, delayMs: number, job: (signal: AbortSignal) => Promise<void>): void {
    this.cancel(key);
    const controller = new AbortController();
    const timer = setTimeout(() => void job(controller.signal), delayMs);
    controller.signal.addEventListener("abort", () => clearTimeout(timer));
    this.latest.set(key, controller);
  }

  cancel(key: Key): void {
    this.latest.get(key)?.abort();
    this.latest.delete(key);
  }

  dispose(): void {
    for (const key of this.latest.keys()) this.cancel(key);
  }
}
