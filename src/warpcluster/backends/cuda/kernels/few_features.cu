// Distances between vectors of up to 16 features, by direct differences in registers.
//
// A thread keeps four samples, padded with zeros to D features, and the centres pass through shared
// memory. So a centre is read once for four distances, and the n x k distances are never stored.
#include "common.cuh"

constexpr int THREADS = 128, EACH = 4, CENTERS_AT_ONCE = 128;

template <typename T, int D>
__device__ __forceinline__ Pack<T, D> load_sample(const T* __restrict__ X, long long row, int d) {
    using Sample = Pack<T, D>;
    if (d == D && (unsigned long long)X % alignof(Sample) == 0)
        return reinterpret_cast<const Sample*>(X)[row];
    Sample sample;
#pragma unroll
    for (int f = 0; f < D; ++f) sample.at[f] = f < d ? X[row * d + f] : T(0);
    return sample;
}

// With NEAREST, writes each sample's label and least cost: (runs, n). Without, all its costs:
// (runs, k, n). The grid has as many blocks for each run as cover its samples.
// Variants: <float|double, 2|4|8|16, false|true>
template <typename T, int D, bool NEAREST>
__global__ void __launch_bounds__(THREADS, 1)
few_features(const T* __restrict__ X, const long long* __restrict__ owners,
             const T* __restrict__ centers, long long n, int d, int k, int* __restrict__ labels,
             T* __restrict__ costs) {
    __shared__ Pack<T, D> shared[CENTERS_AT_ONCE];
    const unsigned blocks = (n + THREADS * EACH - 1) / (THREADS * EACH);
    const long long run = blockIdx.x / blocks;
    const long long first = (long long)(blockIdx.x % blocks) * THREADS * EACH + threadIdx.x;

    Pack<T, D> samples[EACH];
    T least[EACH];
    int nearest[EACH] = {};
#pragma unroll
    for (int s = 0; s < EACH; ++s) {
        samples[s] = load_sample<T, D>(X, owners[run] * n + min(first + s * THREADS, n - 1), d);
        least[s] = infinity<T>();
    }

    for (int start = 0; start < k; start += CENTERS_AT_ONCE) {
        const int count = min(CENTERS_AT_ONCE, k - start);
        __syncthreads();
        if (threadIdx.x < count)
            shared[threadIdx.x] = load_sample<T, D>(centers, run * k + start + threadIdx.x, d);
        __syncthreads();
#pragma unroll 2
        for (int c = start; c < start + count; ++c) {
            const Pack<T, D> center = shared[c - start];
#pragma unroll
            for (int s = 0; s < EACH; ++s) {
                T cost = 0;
#pragma unroll
                for (int f = 0; f < D; ++f) {
                    const T difference = samples[s].at[f] - center.at[f];
                    cost = fma(difference, difference, cost);
                }
                if constexpr (NEAREST) {
                    if (cost < least[s]) least[s] = cost, nearest[s] = c;
                } else if (first + s * THREADS < n) {
                    costs[(run * k + c) * n + first + s * THREADS] = cost;
                }
            }
        }
    }

#pragma unroll
    for (int s = 0; s < EACH; ++s)
        if (NEAREST && first + s * THREADS < n) {
            labels[run * n + first + s * THREADS] = nearest[s];
            costs[run * n + first + s * THREADS] = least[s];
        }
}
