// Where a device keeps its ledger. A storage needs one thing: an update that no other can interleave with.

import { DeniableError } from "./errors.js";

/**
 * @typedef {object} LedgerStorage
 * @property {(key: string, change: (old: string | undefined) => string | undefined) => Promise<void>} update
 *   Atomically store `change(old)` under `key`. If `change` throws or returns `old`, store nothing.
 */

/**
 * The shape of `localStorage` and of React Native's AsyncStorage.
 * @typedef {object} ItemStorage
 * @property {(key: string) => string | null | undefined | Promise<string | null | undefined>} getItem
 * @property {(key: string, value: string) => unknown} setItem
 */

/** Keeps nothing past this page or process. @returns {LedgerStorage} */
export function memoryStorage() {
  const items = new Map();
  return { update: async (key, change) => void items.set(key, change(items.get(key))) };
}

/** @type {Promise<unknown>} */
let lastItemUpdate = Promise.resolve();

/**
 * Updates take turns within this page or process, and across tabs where there are Web Locks.
 * @param {ItemStorage} items @returns {LedgerStorage}
 */
export function itemStorage(items) {
  return {
    async update(key, change) {
      const run = async () => {
        const old = (await items.getItem(key)) ?? undefined;
        const text = change(old);
        if (text !== undefined && text !== old) await items.setItem(key, text);
      };
      const turn = () => globalThis.navigator?.locks?.request(key, run) ?? run();
      await (lastItemUpdate = lastItemUpdate.then(turn, turn));
    },
  };
}

/** @type {LedgerStorage | undefined} */
let sharedByPage;

/**
 * IndexedDB, whose transactions exclude other tabs even on plain http, where there are no Web Locks.
 * Where storage is blocked or full, the ledger lives as long as the page.
 * @returns {LedgerStorage}
 */
export const browserStorage = () => (sharedByPage ??= databaseOrMemory());

/** @returns {LedgerStorage} */
function databaseOrMemory() {
  const lastSeen = new Map();
  let isBlocked = false;
  return {
    async update(key, change) {
      try {
        if (!isBlocked) return void lastSeen.set(key, await updateDatabase(key, change));
      } catch (error) {
        if (error instanceof DeniableError) throw error;
        isBlocked = true;
      }
      lastSeen.set(key, change(lastSeen.get(key)));
    },
  };
}

/**
 * Opens the database for each update, since Safari drops connections that a background tab holds.
 * @param {string} key @param {(old: string | undefined) => string | undefined} change
 * @returns {Promise<string | undefined>}
 */
const updateDatabase = (key, change) =>
  new Promise((resolve, reject) => {
    const opening = indexedDB.open("deniable");
    opening.onupgradeneeded = () => opening.result.createObjectStore("items");
    opening.onerror = () => reject(opening.error);
    opening.onsuccess = () => {
      const transaction = opening.result.transaction("items", "readwrite", { durability: "strict" });
      const items = transaction.objectStore("items");
      const reading = items.get(key);
      transaction.onabort = () => reject(transaction.error);
      reading.onsuccess = () => {
        try {
          const text = change(reading.result);
          if (text !== reading.result) items.put(text, key);
          transaction.oncomplete = () => resolve(text);
        } catch (error) {
          reject(error);
        }
      };
      opening.result.close();
    };
  });
