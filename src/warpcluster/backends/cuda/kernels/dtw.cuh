// What the DTW kernels share: the table of pairs, the band, and the arithmetic of one cell.
#include "common.cuh"

// A row of the table that `list_pairs` writes. A row of zeros is no pair.
struct Pair {
    long long a, b;   // the first step of each series
    long long place;  // of the result
    int n, m;         // the lengths: `a` runs down the rows, `b` along the columns
};

// A series of many channels is read from a copy in planes: one for each channel, padded at the front
// to whole fours of steps. Neighbouring lanes then read neighbouring fours.
__device__ __forceinline__ int fours_in(int length) { return (length + 3) / 4; }
// The first step of a series in that copy, which has room for 4 more steps a series.
__device__ __forceinline__ long long start_in_planes(long long offset, long long series) {
    return (offset / 4 + series) * 4;
}

// The least and the greatest j - i of a cell.
struct Band {
    int low, high;
    __device__ Band(const Pair& pair, int radius)
        : low(max(-radius - max(0, pair.n - pair.m), 1 - pair.n)),
          high(min(radius + max(0, pair.m - pair.n), pair.m - 1)) {}
};

// Steps beyond a series' ends read as the largest finite number. Against a real step that costs
// more than any path, and against another such step it costs 0, where infinity would give NaN.
template <typename T> __device__ __forceinline__ T padding() {
    return sizeof(T) == 4 ? T(3.4028234e38f) : T(1.7976931348623157e308);
}

// Load step number `at` of a series, which is at address `from` if it exists.
template <typename T, int D>
__device__ __forceinline__ void load_step(T (&step)[D], const T* from, int at, int length) {
#pragma unroll
    for (int k = 0; k < D; ++k)
        step[k] = unsigned(at) < unsigned(length) ? from[k] : padding<T>();
}

// Costs are not negative, so they order as their bits do, and Hopper takes the least of three
// integers in one instruction.
__device__ __forceinline__ float least(float x, float y, float z) {
    return __int_as_float(__vimin3_s32(__float_as_int(x), __float_as_int(y), __float_as_int(z)));
}
__device__ __forceinline__ double least(double x, double y, double z) {
    const double first = y < x ? y : x;
    return z < first ? z : first;
}

// float64 rounds as the portable backend does, so that exact ties fall the same way.
__device__ __forceinline__ float add_square(float sum, float x) { return fma(x, x, sum); }
__device__ __forceinline__ double add_square(double sum, double x) { return sum + x * x; }

// A cell's cost, from the cheapest way into it. Every kernel uses this, so all give the same bits.
template <bool ROOT, typename T> __device__ __forceinline__ T cell(T best, T squares) {
    return best + (ROOT ? sqrt(squares) : squares);
}
template <bool ROOT, typename T, int D>
__device__ __forceinline__ T cell(T best, const T (&a)[D], const T (&b)[D]) {
    const T first = a[0] - b[0];
    if constexpr (D == 1) {
        return ROOT ? best + fabs(first) : add_square(best, first);
    } else {
        T squares = first * first;
#pragma unroll
        for (int k = 1; k < D; ++k) squares = add_square(squares, a[k] - b[k]);
        return cell<ROOT>(best, squares);
    }
}
