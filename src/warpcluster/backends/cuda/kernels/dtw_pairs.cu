// Spells a patch out as a table of pairs, so that no other kernel needs to know its shape.
#include "dtw.cuh"

// With `places`, pair p is rows[p] against cols[p]. Otherwise the patch is every row against every
// column, or, on the `diagonal`, each two of its series once; and `m` is the width of the rectangle
// or `triangle` that the results go to.
//
// With `needed`, the table starts as zeros. Pairs that are not needed cost infinity, and the others
// go to the front, so that warps stay full. Their order changes no result.
template <typename T>
__global__ void list_pairs(const long long* __restrict__ a_offsets,
                           const long long* __restrict__ b_offsets,
                           const long long* __restrict__ rows, const long long* __restrict__ cols,
                           const long long* __restrict__ places, int n_cols, bool diagonal,
                           bool triangle, long long m, const bool* __restrict__ needed,
                           int* n_needed, int count, long long* table, T* costs) {
    if (thread_index() >= count) return;
    int p = thread_index();
    const int down = p / n_cols, across = p % n_cols;
    // Each series of a diagonal patch meets those that follow it, round a circle, halfway.
    const long long i = rows[places ? p : diagonal ? (across + down + 1) % n_cols : down];
    const long long j = cols[across];
    const long long first = min(i, j), second = max(i, j);
    const long long place = places     ? places[p]
                            : triangle ? first * (2 * m - first - 3) / 2 + second - 1
                                       : i * m + j;
    if (needed) {
        if (!needed[place]) {
            costs[place] = infinity<T>();
            return;
        }
        p = atomicAdd(n_needed, 1);
    }
    const long long a = a_offsets[i], b = b_offsets[j];
    reinterpret_cast<Pair*>(table)[p] =
        {a, b, place, int(a_offsets[i + 1] - a), int(b_offsets[j + 1] - b)};
}
