// Sums over each tile of samples, in float64, in a fixed order and with no atomics.
//
// The first two kernels write `sums`, of shape (runs, tiles, k, d + 2), for the `tiles` tiles from
// sample `first` on; `add_tiles` then adds them to the total in order. `weights` may be null.
#include "common.cuh"

constexpr int THREADS = 128;
constexpr int AHEAD = 8;  // loads in flight, since the adds must come one after another

// For short rows. A thread takes one column of a share of the samples, and has its own sum for each
// of `span` clusters in shared memory, where none collides. A block takes a span of one tile.
template <typename T>
__global__ void __launch_bounds__(THREADS, 4)
sum_short_rows(const T* __restrict__ X, const long long* __restrict__ owners,
               const int* __restrict__ labels, const T* __restrict__ costs,
               const double* __restrict__ weights, long long n, int d, int k, int tile,
               long long first, int tiles, double* __restrict__ sums, int span) {
    extern __shared__ double own[];  // (span, THREADS)
    const int spans = (k + span - 1) / span, lowest = blockIdx.x % spans * span;
    const long long place = blockIdx.x / spans, run = place / tiles;
    const long long start = first + place % tiles * tile, sample = owners[run] * n + start;
    const int count = min(n - start, (long long)tile), columns = d + 2, streams = THREADS / columns;
    const int column = threadIdx.x % columns, stream = threadIdx.x / columns;
    const int stride = column < d ? d : 1, leap = streams * AHEAD;
    const T* value = column < d ? X + sample * d + column : costs + run * n + start;
    const int* label = labels + run * n + start + stream * AHEAD;
    double* const mine = own + threadIdx.x;
    value += stream * AHEAD * stride;

    for (int c = 0; c < span; ++c) mine[c * THREADS] = 0;
#pragma unroll 1
    for (int left = stream < streams ? count - stream * AHEAD : 0; left > 0; left -= leap) {
        unsigned clusters[AHEAD];
        double gains[AHEAD];
#pragma unroll
        for (int j = 0; j < AHEAD; ++j, value += stride) {
            clusters[j] = j < left ? label[j] - lowest : span;
            gains[j] = clusters[j] < span && column != d ? *value : T(1);
        }
        if (weights) {
#pragma unroll
            for (int j = 0; j < AHEAD; ++j)
                if (j < left) gains[j] *= (weights + sample + count - left)[j];
        }
#pragma unroll
        for (int j = 0; j < AHEAD; ++j)
            if (clusters[j] < span) mine[clusters[j] * THREADS] += gains[j];
        label += leap, value += (leap - AHEAD) * stride;
    }
    __syncthreads();
    for (int at = threadIdx.x; at < min(span, k - lowest) * columns; at += THREADS) {
        double sum = 0;
        for (int s = 0; s < streams; ++s)
            sum += own[at / columns * THREADS + s * columns + at % columns];
        sums[(place * k + lowest) * columns + at] = sum;
    }
}

// For long rows. A warp takes 128 features of one cluster of one tile: it finds the members by
// ballot, and reads each one's row coalesced. `count` is the number of warps.
template <typename T>
__global__ void __launch_bounds__(THREADS, 4)
sum_long_rows(const T* __restrict__ X, const long long* __restrict__ owners,
              const int* __restrict__ labels, const T* __restrict__ costs,
              const double* __restrict__ weights, long long n, int d, int k, int tile,
              long long first, int tiles, double* __restrict__ sums, long long count) {
    constexpr int EACH = 4;
    const long long warp = thread_index() / WARP;
    if (warp >= count) return;
    const int parts = (d + EACH * WARP - 1) / (EACH * WARP), lane = threadIdx.x % WARP;
    const int feature = warp % parts * EACH * WARP + lane, cluster = warp / parts % k;
    const long long place = warp / parts / k, run = place / tiles;
    const long long start = first + place % tiles * tile, sample = owners[run] * n + start;
    const int size = min(n - start, (long long)tile);

    double features[EACH] = {}, mass = 0, cost = 0;
    for (int at = 0; at < size; at += AHEAD * WARP) {
        bool member[AHEAD];
#pragma unroll
        for (int j = 0; j < AHEAD; ++j) {
            const int i = at + j * WARP + lane;
            member[j] = i < size && labels[run * n + start + i] == cluster;
        }
#pragma unroll
        for (int j = 0; j < AHEAD; ++j) {
            if (at + j * WARP >= size) break;
            for (unsigned rest = __ballot_sync(ALL_LANES, member[j]); rest; rest &= rest - 1) {
                const int i = at + j * WARP + __ffs(rest) - 1;
                const T* const x = X + (sample + i) * d + feature;
                const double weight = weights ? weights[sample + i] : 1.0;
#pragma unroll
                for (int e = 0; e < EACH; ++e)
                    features[e] += (feature + e * WARP < d ? x[e * WARP] : T(0)) * weight;
                mass += weight;
                cost += costs[run * n + start + i] * weight;
            }
        }
    }
    double* const row = sums + (place * k + cluster) * (d + 2);
#pragma unroll
    for (int e = 0; e < EACH; ++e)
        if (feature + e * WARP < d) row[feature + e * WARP] = features[e];
    if (feature == 0) row[d] = mass, row[d + 1] = cost;
}

// `total` has `count` values, `size` for each run, and a thread takes one.
__global__ void add_tiles(const double* __restrict__ sums, int tiles, long long size,
                          long long count, double* __restrict__ total) {
    const long long at = thread_index();
    if (at >= count) return;
    const double* const own = sums + at / size * tiles * size + at % size;
    double sum = total[at];
#pragma unroll 16
    for (int t = 0; t < tiles; ++t) sum += own[t * size];
    total[at] = sum;
}

// Writes each tile's sum of weight * min(cost, cap): `sums` is (runs, points, tiles), of `count`
// values in all, and a warp takes one.
template <typename T>
__global__ void capped_sums(const T* __restrict__ costs, const T* __restrict__ caps,
                            const long long* __restrict__ owners, const double* __restrict__ weights,
                            long long n, int points, int tile, long long count,
                            double* __restrict__ sums) {
    const long long warp = thread_index() / WARP, tiles = (n + tile - 1) / tile;
    if (warp >= count) return;
    const long long row = warp / tiles, run = row / points, start = warp % tiles * tile;
    const long long owner = owners[run], stop = min(start + tile, n);
    double sum = 0;
#pragma unroll 4
    for (long long i = start + threadIdx.x % WARP; i < stop; i += WARP)
        sum += fmin(costs[row * n + i], caps[run * n + i]) * (weights ? weights[owner * n + i] : 1.0);
    sum = sum_lanes<WARP>(sum);
    if (threadIdx.x % WARP == 0) sums[warp] = sum;
}
