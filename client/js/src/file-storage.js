// A ledger in files, for Node. Safe across processes and crashes.

import { DeniableError } from "./errors.js";

/** @import { LedgerStorage } from "./storage.js" */

const STALE_LOCK_MS = 10_000;
const LOCK_WAIT_MS = 30_000;

/**
 * A lock is a folder that holds its owner's draft, and one rename both saves the draft and lets go.
 * A crashed owner's draft is removed by name, so an owner that was merely slow can save nothing.
 * @param {string} [folder] @returns {LedgerStorage}
 */
export function fileStorage(folder = "~/.deniable") {
  // Not `import`, which bundlers for browsers would try to follow.
  const fs = process.getBuiltinModule("node:fs");
  const home = process.getBuiltinModule("node:os").homedir();
  const root = folder.replace(/^~(?=$|[/\\])/, () => home);
  /** Run a step that fails when another process came first. @param {() => unknown} step */
  const succeeds = (step) => {
    try {
      step();
      return true;
    } catch {
      return false;
    }
  };

  /** @param {string} lock */
  async function acquire(lock) {
    for (const start = Date.now(); Date.now() - start < LOCK_WAIT_MS;) {
      const name = `${Date.now()}-${crypto.randomUUID()}`;
      const claim = `${root}/${name}`;
      fs.mkdirSync(claim, { recursive: true, mode: 0o700 });
      fs.writeFileSync(`${claim}/${name}`, "", { mode: 0o600 });
      if (succeeds(() => fs.renameSync(claim, lock))) return `${lock}/${name}`;
      fs.rmSync(claim, { recursive: true });
      succeeds(() => {
        for (const owner of fs.readdirSync(lock)) {
          if (Math.abs(Date.now() - parseInt(owner)) > STALE_LOCK_MS) fs.rmSync(`${lock}/${owner}`);
        }
        fs.rmdirSync(lock);
      });
      await new Promise((resolve) => setTimeout(resolve, 10));
    }
    throw new DeniableError(`${lock} stays locked`);
  }

  return {
    async update(key, change) {
      const file = `${root}/${encodeURIComponent(key)}.json`;
      const draft = await acquire(`${file}.lock`);
      try {
        const old = fs.existsSync(file) ? fs.readFileSync(file, "utf8") : undefined;
        const text = change(old);
        if (text === undefined || text === old) return;
        fs.writeFileSync(draft, text, { flag: "r+", flush: true });
        fs.renameSync(draft, file);
      } finally {
        fs.rmSync(draft, { force: true });
        succeeds(() => fs.rmdirSync(`${file}.lock`));
      }
    },
  };
}
