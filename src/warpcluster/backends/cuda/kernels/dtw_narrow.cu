// DTW within a narrow band: a thread for each pair, with one row of the band in registers.
//
// Slot k of row i is column i + band.high - (SLOTS - 1 - k), so the band fills the last slots, and
// the steps of `b` slide down one slot a row. Fours of slots that lie outside it are skipped.
#include "dtw.cuh"

constexpr int SLOTS = 16;

// Variants: <float|double, 1|2|3, false|true>
template <typename T, int D, bool ROOT>
__global__ void dtw_narrow(const T* __restrict__ a_values, const T* __restrict__ b_values,
                           const long long* __restrict__ table, int count, int radius,
                           T* __restrict__ costs) {
    if (thread_index() >= count) return;
    const Pair pair = reinterpret_cast<const Pair*>(table)[thread_index()];
    if (!pair.n) return;
    const Band band(pair, radius);
    const T *a = a_values + pair.a * D, *b = b_values + pair.b * D;
    const int first = SLOTS - 1 - (band.high - band.low);

    T above[SLOTS + 1], across[SLOTS + 1][D];
#pragma unroll
    for (int k = 0; k < SLOTS; ++k) {
        const int j = band.high - SLOTS + k;  // in row -1
        above[k] = j == -1 ? T(0) : infinity<T>();
        load_step(across[k], b + j * D, j, pair.m);
    }
    above[SLOTS] = infinity<T>();

    for (int i = 0; i < pair.n; ++i, a += D, b += D) {
        T down[D], left = infinity<T>();
        load_step(down, a, i, pair.n);
        load_step(across[SLOTS], b + band.high * D, i + band.high, pair.m);
#pragma unroll
        for (int four = 0; four < SLOTS; four += 4) {
            if (four + 4 <= first) continue;
#pragma unroll
            for (int k = four; k < four + 4; ++k) {
#pragma unroll
                for (int channel = 0; channel < D; ++channel)
                    across[k][channel] = across[k + 1][channel];
                const T cost = cell<ROOT>(least(above[k], above[k + 1], left), down, across[k]);
                above[k] = left = k < first ? infinity<T>() : cost;
            }
        }
    }

    const int end = SLOTS - 1 - (band.high - (pair.m - pair.n));
    T cost = 0;
#pragma unroll
    for (int k = 0; k < SLOTS; ++k) cost += k == end ? above[k] : T(0);
    costs[pair.place] = cost;
}
