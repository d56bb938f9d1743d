// Rounds of many merges: the nearest cluster to each of many, and the table after a round.
#include "common.cuh"
#include "distances.cuh"
#include "linkage.cuh"

// `own` holds the centres of `rows`. Block (x, y) scans a tile of them against part y of all the
// centres, so that a few rows still fill the device. No distance is stored.
__global__ void __launch_bounds__(256) nearest_center(
    const double* __restrict__ own, const long long* __restrict__ rows, long long count,
    const double* __restrict__ centers, long long m, int d, long long part,
    const double* __restrict__ shares, const long long* __restrict__ groups,
    long long* __restrict__ nearest, double* __restrict__ distances) {
    const long long top = (long long)blockIdx.x * TILE, first = top + threadIdx.x / SIDE;
    Least best[EACH];
    double share[EACH];
    int group[EACH];
#pragma unroll
    for (int p = 0; p < EACH; ++p) {
        const long long i = rows[min(first + p * SIDE, count - 1)];
        share[p] = shares[i], group[p] = groups[i];
    }
    for (long long left = blockIdx.y * part; left < min((blockIdx.y + 1) * part, m); left += TILE) {
        double sums[EACH][EACH];
        tile_sums(own, top, count, centers, left, m, d, false, sums);
#pragma unroll
        for (int q = 0; q < EACH; ++q) {
            const long long j = min(left + threadIdx.x % SIDE + q * SIDE, m - 1);
#pragma unroll
            for (int p = 0; p < EACH; ++p) {
                // Dividing is slow, and is seldom needed.
                const double scale = share[p] + shares[j];
                if (sums[p][q] < best[p].value * scale && groups[j] != group[p])
                    best[p].offer(sums[p][q] / scale, j);
            }
        }
    }
#pragma unroll
    for (int p = 0; p < EACH; ++p) {
        best[p].across_lanes(SIDE);
        if (threadIdx.x % SIDE == 0 && first + p * SIDE < count) {
            nearest[blockIdx.y * count + first + p * SIDE] = best[p].place;
            distances[blockIdx.y * count + first + p * SIDE] = sqrt(best[p].value);
        }
    }
}

// A block scans one row of a square table.
template <typename T>
__global__ void __launch_bounds__(256) nearest_in_table(
    const T* __restrict__ table, int m, const long long* __restrict__ rows,
    const long long* __restrict__ groups, long long* __restrict__ nearest,
    double* __restrict__ distances) {
    const long long i = rows[blockIdx.x], group = groups[i];
    T value = infinity<T>();
    Least best;
#pragma unroll 4
    for (int j = threadIdx.x; j < m; j += blockDim.x) {
        const T distance = table[i * m + j];
        if (distance < value && groups[j] != group) value = distance, best.place = j;
    }
    best.value = value;
    best.across_block();
    if (threadIdx.x == 0) nearest[blockIdx.x] = best.place, distances[blockIdx.x] = best.value;
}

// A block writes one row of the next table. Most of it is a copy, in order, of one old row.
template <typename T>
__global__ void __launch_bounds__(256) merge_table(
    const T* __restrict__ table, long long m, const double* __restrict__ sizes, int method,
    const long long* __restrict__ kept, const long long* __restrict__ partners, int count,
    T* __restrict__ out) {
    const int i = blockIdx.x;
    for (int j = threadIdx.x; j < count; j += blockDim.x) {
        long long a = kept[i], b = partners[i], c = kept[j], e = partners[j];
        // Between two mergers the lower goes first, so that the table stays exactly symmetric.
        const bool mirrored = c != e && (a == b || j < i);
        const auto old = [&](long long p, long long q) {
            return mirrored ? table[q * m + p] : table[p * m + q];
        };
        if (mirrored) a = c, b = e, c = kept[i], e = partners[i];
        T distance = old(a, c);
        if (a != b) {
            const T size_a = sizes[a], size_b = sizes[b], size_c = sizes[c], gap = table[a * m + b];
            distance = merged_distance(method, distance, old(b, c), gap, size_a, size_b, size_c);
            if (c != e) {
                const T size_e = sizes[e];
                const T to_e = merged_distance(method, old(a, e), old(b, e), gap, size_a, size_b, size_e);
                distance = merged_distance(
                    method, distance, to_e, table[c * m + e], size_c, size_e, size_a + size_b);
            }
        }
        out[(long long)i * count + j] = distance;
    }
}
