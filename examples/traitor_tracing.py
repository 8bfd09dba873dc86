"""Trace a pirate decoder through hybrid ciphertexts: why too many accurate answers identify someone.

Each subscriber has a key, and a broadcast holds its bit once under each key. The table holds a few traitors'
keys. "What share of the rows decrypt this to 1?" is a counting query, so accurate answers act as a decoder.
Hybrid i sends 1 to the first i subscribers and 0 to the rest. Only subscriber i's key can tell hybrid i from
hybrid i - 1, so the decoder's answer must jump at a traitor, and cannot jump at anyone else.
"""

import hashlib
import os

import numpy as np

from deniable_analysis.curator import Curator, Odometer

SUBSCRIBERS, TRAITORS, REPEATS = 20, 5, 10


def pad(key, nonce):
    return hashlib.blake2b(nonce, key=key, digest_size=1).digest()[0] & 1


def hybrid(keys, ones):
    nonce = os.urandom(16)
    return nonce, [pad(key, nonce) ^ (subscriber < ones) for subscriber, key in enumerate(keys)]


def decrypted(rows, ciphertexts):
    """A column for each ciphertext: the bit that each row's key finds in it."""
    return {
        f"ciphertext {number}": np.array([bits[subscriber] ^ pad(key, nonce) for subscriber, key in rows])
        for number, (nonce, bits) in enumerate(ciphertexts)
    }


def exact_shares(table):
    return [column.mean() for column in table.values()]


def private_shares(table, epsilon=1):
    return Curator(table, Odometer(epsilon)).means(table, epsilon=epsilon).values


def accuses_a_traitor(shares):
    keys = [os.urandom(16) for _ in range(SUBSCRIBERS)]
    traitors = np.random.default_rng().choice(SUBSCRIBERS, TRAITORS, replace=False)
    ciphertexts = [hybrid(keys, ones) for ones in range(SUBSCRIBERS + 1) for _ in range(REPEATS)]
    table = decrypted([(traitor, keys[traitor]) for traitor in traitors], ciphertexts)
    decoded = np.array(shares(table)) > 0.5
    return np.diff(decoded.reshape(-1, REPEATS).mean(axis=1)).argmax() in traitors


def main(trials=40):
    exact, private = (
        np.mean([accuses_a_traitor(shares) for _ in range(trials)])
        for shares in (exact_shares, private_shares)
    )
    print(f"{(SUBSCRIBERS + 1) * REPEATS} answers about {TRAITORS} rows. The accused is a traitor:")
    print(f"  {exact:4.0%} of the time from exact answers,")
    print(f"  {private:4.0%} from answers that share epsilon 1, whose noise drowns the broadcast too,")
    print(f"  {TRAITORS / SUBSCRIBERS:4.0%} by chance.")
    return exact, private


if __name__ == "__main__":
    main()
