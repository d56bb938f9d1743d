// Distances between vectors, a tile of 64 x 64 for each block of 16 x 16 threads.
//
// A few features of both sides pass through shared memory at a time, and each thread keeps 4 x 4
// sums in registers, so that it loads 8 values for every 16 differences. A thread's rows and
// columns are 16 apart, which makes the loads free of conflicts and the stores contiguous.

constexpr int SIDE = 16, EACH = 4, TILE = SIDE * EACH, DEPTH = 16;

// Sum the rows of `a` from `top` against those of `b` from `left`. Rows past n or m repeat the last.
template <typename T>
__device__ __forceinline__ void tile_sums(
    const T* __restrict__ a, long long top, long long n, const T* __restrict__ b, long long left,
    long long m, int d, bool manhattan, T (&sums)[EACH][EACH]) {
    __shared__ T rows[DEPTH][TILE + 1];
    __shared__ T cols[DEPTH][TILE + 1];
    const int x = threadIdx.x % SIDE, y = threadIdx.x / SIDE;
#pragma unroll
    for (int p = 0; p < EACH * EACH; ++p) sums[p / EACH][p % EACH] = 0;
    for (int first = 0; first < d; first += DEPTH) {
        const int depth = min(DEPTH, d - first);
        __syncthreads();
        if (x < depth) {
#pragma unroll
            for (int p = 0; p < EACH; ++p) {
                const int at = y + p * SIDE;
                rows[x][at] = a[min(top + at, n - 1) * d + first + x];
                cols[x][at] = b[min(left + at, m - 1) * d + first + x];
            }
        }
        __syncthreads();
        for (int feature = 0; feature < depth; ++feature) {
#pragma unroll
            for (int p = 0; p < EACH * EACH; ++p) {
                T& sum = sums[p / EACH][p % EACH];
                const T gap = rows[feature][y + p / EACH * SIDE] - cols[feature][x + p % EACH * SIDE];
                sum = manhattan ? sum + fabs(gap) : fma(gap, gap, sum);
            }
        }
    }
}
