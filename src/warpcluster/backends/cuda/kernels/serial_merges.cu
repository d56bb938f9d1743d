// The loops of `portable.serial_merges`, in one block, so that no step waits for the host.
//
// Every thread follows the same path through the bookkeeping, which thread 0 alone writes, always
// with a barrier on either side. Scans and updates are spread over the threads.
#include "common.cuh"
#include "linkage.cuh"

// With no features, `values` is a square table; otherwise it is centres, as [feature][cluster].
// A cluster that is gone has size 0.
template <typename T> struct Live {
    T* values;
    double* sizes;
    long long m;
    int features, method;

    __device__ __forceinline__ Least nearest(int i) const {
        Least best;
        for (int j = threadIdx.x; j < m; j += blockDim.x) {
            if (j == i || sizes[j] == 0) continue;
            double value = features ? 0.0 : values[i * m + j];
            for (int feature = 0; feature < features; ++feature) {
                const double gap = values[feature * m + j] - values[feature * m + i];
                value = fma(gap, gap, value);
            }
            if (features && method == WARD) value /= 0.5 / sizes[i] + 0.5 / sizes[j];
            best.offer(value, j);
        }
        best.across_block();
        if (features) best.value = sqrt(best.value);
        return best;
    }

    __device__ __forceinline__ void merge(int a, int b, T gap) const {
        const T size_a = sizes[a], size_b = sizes[b];
        for (int feature = threadIdx.x; feature < features; feature += blockDim.x) {
            T* row = values + feature * m;
            row[a] += (row[b] - row[a]) * share_of_second(method, size_a, size_b);
        }
        for (int j = threadIdx.x; j < (features ? 0 : m); j += blockDim.x) {
            if (j == a || j == b || sizes[j] == 0) continue;
            values[a * m + j] = values[j * m + a] = merged_distance(
                method, values[a * m + j], values[b * m + j], gap, size_a, size_b, T(sizes[j]));
        }
        __syncthreads();
        if (threadIdx.x == 0) sizes[a] += sizes[b], sizes[b] = 0;
    }
};

// `links` is each cluster's distance from the one before it on the chain, or -1 if it is off it.
// `counts` holds the merges made so far, and the length of the chain.
template <typename T>
__global__ void __launch_bounds__(512) follow_chain(
    T* values, double* sizes, int m, int features, int method, long long* chain, double* links,
    int scans, int* counts, long long* pairs, double* heights) {
    const Live<T> live{values, sizes, m, features, method};
    int step = counts[0], length = counts[1];
    for (; scans > 0 && step < m - 1; --scans) {
        const int top = chain[length - 1], below = chain[max(length - 2, 0)];
        const Least other = live.nearest(top);
        const double gap = links[top];
        const bool grows = links[other.place] < 0 && other.value < gap;
        __syncthreads();
        if (grows) {
            if (threadIdx.x == 0) chain[length] = other.place, links[other.place] = other.value;
            ++length;
        } else {
            live.merge(below, top, gap);
            if (threadIdx.x == 0) {
                pairs[2 * step] = below, pairs[2 * step + 1] = top, heights[step] = gap;
                links[below] = length > 2 ? -1.0 : infinity<double>();
            }
            ++step, length = max(length - 2, 1);
        }
        __syncthreads();
    }
    if (threadIdx.x == 0) counts[0] = step, counts[1] = length;
}

// `scanned` and `changed` are counts of merges: a neighbour that changed since the scan is stale.
template <typename T>
__global__ void __launch_bounds__(512) merge_closest(
    T* values, double* sizes, int m, int features, int method, long long* neighbours,
    double* bounds, int* scanned, int* changed, int scans, int* counts, long long* pairs,
    double* heights) {
    const Live<T> live{values, sizes, m, features, method};
    int step = counts[0];
    while (scans > 0 && step < m - 1) {
        Least closest;
        for (int j = threadIdx.x; j < m; j += blockDim.x) closest.offer(bounds[j], j);
        closest.across_block();
        const int a = closest.place, b = neighbours[a];
        if (changed[b] > scanned[a]) {
            const Least other = live.nearest(a);
            if (threadIdx.x == 0)
                neighbours[a] = other.place, bounds[a] = other.value, scanned[a] = step;
            --scans;
        } else {
            live.merge(a, b, closest.value);
            if (threadIdx.x == 0) {
                pairs[2 * step] = a, pairs[2 * step + 1] = b, heights[step] = closest.value;
                changed[a] = changed[b] = step + 1;
                bounds[a] = -1.0, bounds[b] = infinity<double>();
            }
            ++step;
        }
        __syncthreads();
    }
    if (threadIdx.x == 0) counts[0] = step;
}
