// What the DTW kernels read: a patch as a table of pairs, whatever its shape, and series in planes.
#include "dtw.cuh"

// With `places`, pair p is rows[p] against cols[p]. Otherwise the patch is every row against every
// column, or, on the `diagonal`, each two of its series once; and `m` is the width of the rectangle
// or `triangle` that the results go to.
//
// With `needed`, the table starts as zeros. Pairs that are not needed cost infinity, and the others
// go to the front, so that warps stay full. Their order changes no result.
//
// Neighbours in the table share the series that is read most: the rows, or in `planes` the columns.
template <typename T>
__global__ void list_pairs(const long long* __restrict__ a_offsets,
                           const long long* __restrict__ b_offsets,
                           const long long* __restrict__ rows, const long long* __restrict__ cols,
                           const long long* __restrict__ places, int n_cols, bool diagonal,
                           bool triangle, long long m, const bool* __restrict__ needed,
                           int* n_needed, bool planes, int count, long long* table, T* costs) {
    if (thread_index() >= count) return;
    int p = thread_index();
    const int n_rows = count / n_cols;
    const bool by_column = planes && p < n_rows * n_cols;
    const int down = by_column ? p % n_rows : p / n_cols;
    const int across = by_column ? p / n_rows : p % n_cols;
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
    reinterpret_cast<Pair*>(table)[p] = {
        planes ? start_in_planes(a, i) : a, planes ? start_in_planes(b, j) : b, place,
        int(a_offsets[i + 1] - a), int(b_offsets[j + 1] - b)};
}

// A block copies a series.
template <typename T>
__global__ void to_planes(const T* __restrict__ values, const long long* __restrict__ offsets,
                          int channels, T* __restrict__ planes) {
    const long long start = offsets[blockIdx.x];
    const int length = offsets[blockIdx.x + 1] - start, padded = 4 * fours_in(length);
    T* const own = planes + start_in_planes(start, blockIdx.x) * channels;
    for (long long at = threadIdx.x; at < (long long)padded * channels; at += blockDim.x) {
        const int step = at % padded - (padded - length);
        own[at] = step < 0 ? T(0) : values[(start + step) * channels + at / padded];
    }
}
