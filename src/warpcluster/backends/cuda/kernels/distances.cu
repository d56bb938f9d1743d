// Pairwise distances: computing them, reading blocks of them, and summing them by label.
#include "common.cuh"
#include "distances.cuh"

__device__ __forceinline__ long long condensed_index(long long i, long long j, long long n) {
    return i * (2 * n - i - 3) / 2 + j - 1;
}

// Write rows `first` to `stop` of a matrix of m columns, or of a condensed one. A block has a tile.
template <typename T>
__global__ void __launch_bounds__(256) pair_distances(
    const T* __restrict__ a, long long first, long long stop, const T* __restrict__ b, long long m,
    int d, bool manhattan, bool root, bool condensed, T* __restrict__ out) {
    const long long across = (m + TILE - 1) / TILE;
    const long long top = first + blockIdx.x / across * TILE, left = blockIdx.x % across * TILE;
    if (condensed && left + TILE <= top + 1) return;
    T sums[EACH][EACH];
    // With a constant flag in each call, no test is left in the loop.
    if (manhattan) tile_sums(a, top, stop, b, left, m, d, true, sums);
    else tile_sums(a, top, stop, b, left, m, d, false, sums);
#pragma unroll
    for (int p = 0; p < EACH * EACH; ++p) {
        const long long i = top + threadIdx.x / SIDE + p / EACH * SIDE;
        const long long j = left + threadIdx.x % SIDE + p % EACH * SIDE;
        const T sum = sums[p / EACH][p % EACH];
        if (i < stop && j < m && (i < j || !condensed))
            out[condensed ? condensed_index(i, j, m) : i * m + j] = root ? sqrt(sum) : sum;
    }
}

// A block copies a square, so that its reads are in runs on either side of the diagonal.
template <typename T>
__global__ void __launch_bounds__(256) gather(
    const T* __restrict__ matrix, long long n, bool condensed, const long long* __restrict__ rows,
    long long height, const long long* __restrict__ cols, long long width, T* __restrict__ out) {
    const long long across = (width + SIDE - 1) / SIDE;
    const long long p = blockIdx.x / across * SIDE + threadIdx.x / SIDE;
    const long long q = blockIdx.x % across * SIDE + threadIdx.x % SIDE;
    if (p >= height || q >= width) return;
    const long long i = rows[p], j = cols[q];
    const long long at = condensed ? condensed_index(min(i, j), max(i, j), n) : i * n + j;
    out[p * width + q] = i == j ? T(0) : matrix[at];
}

// A block takes one label and a warp's width of columns. Its warps take the members in turn, and
// their sums are added in order.
template <typename T>
__global__ void __launch_bounds__(1024) label_sums(
    const T* __restrict__ block, long long width, const long long* __restrict__ members,
    const long long* __restrict__ offsets, double* __restrict__ sums) {
    __shared__ double parts[WARP][WARP];
    const int lane = threadIdx.x % WARP, warp = threadIdx.x / WARP, warps = blockDim.x / WARP;
    const long long across = (width + WARP - 1) / WARP, label = blockIdx.x / across;
    const long long column = blockIdx.x % across * WARP + lane;
    const T* const own = block + min(column, width - 1);
    double sum = 0;
#pragma unroll 8
    for (long long p = offsets[label] + warp; p < offsets[label + 1]; p += warps)
        sum += own[members[p] * width];
    parts[warp][lane] = sum;
    __syncthreads();
    if (warp > 0 || column >= width) return;
    for (int other = 1; other < warps; ++other) sum += parts[other][lane];
    sums[label * width + column] = sum;
}
