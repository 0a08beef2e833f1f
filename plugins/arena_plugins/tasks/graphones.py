"""Which phones each letter stands for, learnt by EM from words whose letters are not aligned to their phones."""

import numpy as np

import arena

_ITERATIONS, _LONGEST, _MOST_CHUNKS = 8, 6, 48
_MISS = -1000.0  # for a phone or a letter that no chunk explains


def learn_chunks(
    words: list[np.ndarray], phones: list[np.ndarray], letters: int
) -> tuple[np.ndarray, np.ndarray]:
    """For each letter, its likeliest *chunks* of phones, padded with -1, and the logarithms of their chances.

    A letter that was never seen, the last, is silent. A slot that holds no chunk has the logarithm -inf.
    """
    lengths = np.array([[len(word), len(spoken)] for word, spoken in zip(words, phones, strict=True)])
    longest = int(np.clip(np.quantile(np.ceil(lengths[:, 1] / lengths[:, 0]), 0.99), 2, _LONGEST))
    flat, ends = np.concatenate([*phones, np.full(longest, -1)]), np.vstack([[0, 0], lengths.cumsum(axis=0)])
    windows = np.lib.stride_tricks.sliding_window_view(flat, longest)
    # chunk_at[j, size] numbers the chunk of `size` phones from j on; chunk 0 is silence.
    chunk_at, kinds = np.zeros((len(windows), longest + 1), np.int64), [np.full((1, longest), -1)]
    for size in range(1, longest + 1):
        keys = chunk_at[:, size - 1] * (flat.max() + 2) + windows[:, size - 1] + 1
        _, firsts, numbers = np.unique(keys, return_index=True, return_inverse=True)
        chunk_at[:, size] = sum(map(len, kinds)) + numbers
        kinds.append(np.where(np.arange(longest) < size, windows[firsts], -1))
    chunks, spelling = np.vstack(kinds), np.concatenate(words)
    if letters * len(chunks) > 2**27:
        raise arena.InputError(
            f"{letters:,} letters and {len(chunks):,} runs of phones are too many to align"
        )
    chances = np.tile(0.1 ** np.abs((chunks >= 0).sum(axis=1) - 1.0), (letters + 1, 1))
    for _ in range(_ITERATIONS):
        counts = _expected_counts(chances, spelling, chunk_at, ends)
        chances = counts / counts.sum(axis=1, keepdims=True).clip(1e-300)
    counts[counts.sum(axis=1) == 0, 0] = 1.0
    order = np.argsort(-counts, axis=1, kind="stable")[:, :_MOST_CHUNKS]
    top = np.take_along_axis(counts, order, axis=1)
    top[(top < np.maximum(0.3, 1e-4 * top.sum(axis=1, keepdims=True))) & (top < top[:, :1])] = 0.0
    width = (top > 0).sum(axis=1).max()
    with np.errstate(divide="ignore"):
        return chunks[order[:, :width]], np.log(top[:, :width] / top.sum(axis=1, keepdims=True))


@arena.compiled
def _expected_counts(
    chances: np.ndarray, spelling: np.ndarray, chunk_at: np.ndarray, ends: np.ndarray
) -> np.ndarray:
    counts = np.zeros(chances.shape)
    for word in range(len(ends) - 1):
        first, offset = ends[word, 0], ends[word, 1]
        n, m = ends[word + 1, 0] - first, ends[word + 1, 1] - offset
        before, after = np.zeros((n + 1, m + 1)), np.zeros((n + 1, m + 1))
        before[0, 0] = after[n, m] = 1.0
        for i in range(n - 1, -1, -1):
            for j in range(m + 1):
                for size in range(min(chunk_at.shape[1], m - j + 1)):
                    after[i, j] += (
                        chances[spelling[first + i], chunk_at[offset + j, size]] * after[i + 1, j + size]
                    )
        for i in range(n if after[0, 0] > 1e-290 else 0):
            for j in range(m + 1):
                for size in range(min(chunk_at.shape[1], m - j + 1) if before[i, j] else 0):
                    letter, chunk = spelling[first + i], chunk_at[offset + j, size]
                    reach = before[i, j] * chances[letter, chunk]
                    before[i + 1, j + size] += reach
                    counts[letter, chunk] += reach * after[i + 1, j + size] / after[0, 0]
    return counts


@arena.compiled
def align(word: np.ndarray, phones: np.ndarray, chunks: np.ndarray, logs: np.ndarray) -> np.ndarray:
    """The likeliest chunk for each letter that together make the phones, or come as near as they can."""
    n, m = len(word), len(phones)
    best, labels, sizes = (
        np.full((n + 1, m + 1), -np.inf),
        np.zeros((n + 1, m + 1), np.int64),
        np.zeros((n + 1, m + 1), np.int64),
    )
    best[n, m] = 0.0
    for i in range(n, -1, -1):
        for j in range(m, -1, -1):
            if j < m:  # a phone is passed over
                best[i, j], labels[i, j], sizes[i, j] = best[i, j + 1] + _MISS, -1, 1
            for label in range(logs.shape[1] if i < n else 0):
                score, size = logs[word[i], label], 0
                if score == -np.inf:
                    break
                for k in range(chunks.shape[2]):
                    if chunks[word[i], label, k] >= 0:
                        score += 0.0 if j + k < m and chunks[word[i], label, k] == phones[j + k] else _MISS
                        size += j + k < m
                if score + best[i + 1, j + size] > best[i, j]:
                    best[i, j], labels[i, j], sizes[i, j] = score + best[i + 1, j + size], label, size
    path, i, j = np.zeros(n, np.int64), 0, 0
    while i < n:
        label, j = labels[i, j], j + sizes[i, j]
        if label >= 0:
            path[i] = label
            i += 1
    return path


@arena.compiled
def edit_distance(word: np.ndarray, y: np.ndarray, chunks: np.ndarray, phones: np.ndarray) -> float:
    """The fewest phones to insert, delete or replace, from those of the chosen chunks to the right ones."""
    row, previous = np.arange(len(phones) + 1), np.arange(len(phones) + 1)
    for i in range(len(word)):
        for k in range(chunks.shape[2]):
            phone = chunks[word[i], y[i], k]
            if phone >= 0:
                row, previous = previous, row
                row[0] = previous[0] + 1
                for j in range(len(phones)):
                    row[j + 1] = min(previous[j + 1] + 1, row[j] + 1, previous[j] + int(phone != phones[j]))
    return float(row[-1])


def find_vowels(words: list[np.ndarray], letters: int) -> np.ndarray:
    """Sukhotin's method: vowels are the letters that stand beside the others more than beside one another."""
    flat = np.concatenate([part for word in words for part in (word, [letters])])
    beside = np.bincount(flat[:-1] * (letters + 1) + flat[1:], minlength=(letters + 1) ** 2).reshape(
        letters + 1, -1
    )
    beside = beside + beside.T
    beside[-1] = beside[:, -1] = 0
    np.fill_diagonal(beside, 0)
    is_vowel, lead = np.zeros(letters + 1, bool), beside.sum(axis=1)
    while lead[vowel := lead.argmax()] > 0:
        lead -= 2 * beside[vowel]
        is_vowel[vowel], lead[vowel] = True, 0
    return is_vowel
